"""Read-only SPARQL over what anyone may see, in a process of its own."""
