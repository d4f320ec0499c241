"""Finding the formula behind a column. NumPy proposes, on a sample; DuckDB checks, on every row."""
