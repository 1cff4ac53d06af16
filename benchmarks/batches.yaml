# Batches. Reported only.
tasks:
  f4-10: {task: {name: 'problems:BBOB', function: 4, dim: 10}, budget: 1500, batch_size: 15}
  f7-20: {task: {name: 'problems:BBOB', function: 7, dim: 20}, budget: 3000, batch_size: 30}
  f13-20: {task: {name: 'problems:BBOB', function: 13, dim: 20}, budget: 3000, batch_size: 30}
  f18-10: {task: {name: 'problems:BBOB', function: 18, dim: 10}, budget: 1500, batch_size: 50}
  f20-5: {task: {name: 'problems:BBOB', function: 20, dim: 5}, budget: 500, batch_size: 10}
  f1-100: {task: {name: 'problems:BBOB', function: 1, dim: 100}, budget: 10000, batch_size: 100}
methods:
  vbomi: auto
  cmaes: {solver: 'peers:cmaes'}
seeds: 10
directory: ../runs/benchmarks/batches
