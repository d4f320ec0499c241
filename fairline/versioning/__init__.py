"""What changed between two tables, and how much that matters."""
