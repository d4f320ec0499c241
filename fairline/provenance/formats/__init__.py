"""Metadata formats other than DCAT. Each is mapped from the record of a dataset, in a file of its own."""
