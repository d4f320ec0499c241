"""The exact diff: which columns and rows correspond, and which cells differ."""
