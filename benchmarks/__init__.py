"""Fairline and its peers, measured side by side. Run `python -m benchmarks --help`."""
