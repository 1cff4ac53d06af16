# Where the search with several objectives is tuned. None of these is reported.
tasks:
  branin: {task: {name: 'designs:Library', problem: BraninCurrin}, budget: 40}
  car: {task: {name: 'designs:Library', problem: CarSideImpact}, budget: 50}
  dtlz5-12: {task: {name: 'designs:Bent', problem: DTLZ5, arguments: {dim: 12, num_objectives: 2}}, budget: 80}
  dtlz7-20: {task: {name: 'designs:Library', problem: DTLZ7, arguments: {dim: 20, num_objectives: 3}}, budget: 60}
  dtlz1-5: {task: {name: 'designs:Bent', problem: DTLZ1, arguments: {dim: 5, num_objectives: 3}}, budget: 60}
  wells-10: {task: {name: 'designs:Wells', dim: 10}, budget: 70}
  penicillin: {task: {name: 'designs:Library', problem: Penicillin}, budget: 50}
  gmm: {task: {name: 'designs:Library', problem: GMM, arguments: {num_objectives: 3}}, budget: 40}
  brake: {task: {name: 'designs:Library', problem: DiscBrake}, budget: 40}
  osy: {task: {name: 'designs:Library', problem: OSY}, budget: 50}
methods:
  vbomi: auto
  optuna_gp: {solver: 'peers:optuna_gp'}
seeds: 3
directory: ../runs/benchmarks/tuning_objectives
