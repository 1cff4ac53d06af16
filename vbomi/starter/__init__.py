"""What `vbomi init` writes: an example, a preset, or a config worked out from a table."""
