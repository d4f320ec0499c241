"""The read side of CKAN's Action API. Like the feeds, it holds exactly what anyone may see."""
