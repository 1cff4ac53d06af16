# Choose a pesticide at each of 25 stations. The least known cost is 11.9916.
objective:
  task: {name: pest_control, permuted: false}
budget: 2000
batch_size: 30
seed: 0
directory: ../runs/pest_control
