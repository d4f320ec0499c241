"""Finding where a table came from: sketches propose candidates, and the exact diff judges them."""
