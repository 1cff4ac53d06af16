"""Runs a study under a Lightning Trainer."""
