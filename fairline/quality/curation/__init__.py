"""The operations that clean a table. Each works with no settings."""
