# Rastrigin's function in 20 dimensions, in batches. The seed also moves the optimum, whose value is 0.
objective:
  task: {name: rastrigin, dim: 20}
budget: 6000
batch_size: 60
seed: 0
directory: ../runs/rastrigin
