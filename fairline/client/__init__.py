"""A client of a catalogue's REST API, for `fairline push`, `pull`, `log` and `search`, and `fairline.load`."""
