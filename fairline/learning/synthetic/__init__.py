"""Made-up tables that behave like real ones."""
