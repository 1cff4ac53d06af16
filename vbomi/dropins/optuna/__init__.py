"""vbomi as an Optuna sampler."""
