# Griewank's function in 20 dimensions, one evaluation at a time. The seed also moves the optimum, whose value is 0.
objective:
  task: {name: griewank, dim: 20}
budget: 400
seed: 0
directory: ../runs/griewank
