"""How alike two tables are in structure, after González-Cebrián et al. (2022)."""
