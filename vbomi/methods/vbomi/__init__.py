"""VBO-MI: variational black-box optimisation with mutual information. `method.py` is the place to start."""
