"""Finding the rows that stand apart."""
