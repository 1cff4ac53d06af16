"""Finds the best settings of an expensive black box in few evaluations."""
