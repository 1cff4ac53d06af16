"""Trials, ask and tell, and the store. Only asking needs torch."""
