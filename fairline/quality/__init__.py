"""How good a table is: its profile, its structure and what is wrong with it."""
