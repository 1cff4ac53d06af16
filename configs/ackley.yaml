# Ackley's function in 10 dimensions, one evaluation at a time. The seed also moves the optimum, whose value is 0.
objective:
  task: {name: ackley, dim: 10}
budget: 400
seed: 0
directory: ../runs/ackley
