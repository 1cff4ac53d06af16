# Few dimensions and small budgets, where GP tools are at home. Reported only.
tasks:
  f4-2: {task: {name: 'problems:BBOB', function: 4, dim: 2}, budget: 30}
  f7-3: {task: {name: 'problems:BBOB', function: 7, dim: 3}, budget: 50}
  f8-2: {task: {name: 'problems:BBOB', function: 8, dim: 2}, budget: 50}
  f13-5: {task: {name: 'problems:BBOB', function: 13, dim: 5}, budget: 80}
  f15-3: {task: {name: 'problems:BBOB', function: 15, dim: 3}, budget: 50}
  f20-5: {task: {name: 'problems:BBOB', function: 20, dim: 5}, budget: 80}
  f22-2: {task: {name: 'problems:BBOB', function: 22, dim: 2}, budget: 30}
  f18-10: {task: {name: 'problems:BBOB', function: 18, dim: 10}, budget: 80}
  hartmann: {task: hartmann, budget: 80}
methods:
  vbomi: auto
  optuna_gp: {solver: 'peers:optuna_gp'}
  tpe: {solver: 'peers:tpe'}
  cobyqa: {solver: 'peers:cobyqa'}
  turbo: {name: turbo, fit_steps: 20}
seeds: 10
directory: ../runs/benchmarks/small
