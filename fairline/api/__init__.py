"""The REST API. It has no rules of its own: it calls the lookups and services of the catalogue."""
