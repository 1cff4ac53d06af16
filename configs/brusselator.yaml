# Even out a reaction-diffusion pattern: 4 inputs, and a second or two for each evaluation.
objective:
  task: brusselator
budget: 200
workers: 2
seed: 0
directory: ../runs/brusselator
