"""Harvesting other catalogues: `listing` reads one, `mapping` tidies its records, and `storing` keeps them."""
