"""Finding personal data in running text, and columns of names or addresses."""
