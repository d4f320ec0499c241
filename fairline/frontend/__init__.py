"""Pages for people, and the addresses that harvesters use."""
