"""The `fairline` command."""
