# vbomi through Optuna, against vbomi itself and Optuna's default. Reported only.
tasks:
  f8-2: {task: {name: 'problems:BBOB', function: 8, dim: 2}, budget: 50}
  f13-5: {task: {name: 'problems:BBOB', function: 13, dim: 5}, budget: 80}
  hartmann: {task: hartmann, budget: 80}
  f18-10: {task: {name: 'problems:BBOB', function: 18, dim: 10}, budget: 80}
  f10-20: {task: {name: 'problems:BBOB', function: 10, dim: 20}, budget: 200}
  f8 mixed: {task: {name: 'problems:MixedBBOB', function: 8, dim: 6}, budget: 80}
  f15 mixed: {task: {name: 'problems:MixedBBOB', function: 15, dim: 9}, budget: 80}
methods:
  sampler: {solver: 'peers:sampler'}
  minimize: auto
  tpe: {solver: 'peers:tpe'}
seeds: 10
directory: ../runs/benchmarks/dropins
