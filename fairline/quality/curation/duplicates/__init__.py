"""Finding the rows that describe one thing."""
