"""Objectives, and the ways to evaluate them."""
