"""Image collections: reading, checking and augmenting them."""
