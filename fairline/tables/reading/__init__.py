"""From files and frames to typed tables. `files.read_file` and `frames.from_frame` are the ways in."""
