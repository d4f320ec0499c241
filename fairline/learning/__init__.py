"""What can be learnt from a dataset, and what can be shared instead of it."""
