"""`vbomi bench`: tasks x methods x seeds, with tables and plots."""
