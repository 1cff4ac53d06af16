# Hartmann's function in 6 dimensions. The least value is -3.32237.
objective:
  task: hartmann
budget: 200
seed: 0
directory: ../runs/hartmann
