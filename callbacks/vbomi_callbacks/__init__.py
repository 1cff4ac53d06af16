"""The Lightning callbacks of a search."""
