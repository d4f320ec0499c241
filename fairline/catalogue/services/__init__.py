"""Every change to the catalogue. Each function takes the user who asks, and checks their access."""
