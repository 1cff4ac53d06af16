# Mixed spaces and pools. Reported only.
tasks:
  f8 mixed: {task: {name: 'problems:MixedBBOB', function: 8, dim: 6}, budget: 80}
  f15 mixed: {task: {name: 'problems:MixedBBOB', function: 15, dim: 9}, budget: 80}
  regressor: {task: 'problems:Hyperparameters', budget: 40}
  pests: {task: {name: pest_control, permuted: true}, budget: 80}
methods:
  vbomi: auto
  tpe: {solver: 'peers:tpe'}
  optuna_gp: {solver: 'peers:optuna_gp'}
seeds: 10
directory: ../runs/benchmarks/mixed
