"""Everything that talks to other servers."""
