# Several objectives, by hypervolume. Reported only. `long` leaves out Optuna's GP, which would take many hours.
tasks:
  zdt1-30: {task: {name: 'designs:Library', problem: ZDT1, arguments: {dim: 30}}, budget: 80}
  zdt2-30: {task: {name: 'designs:Library', problem: ZDT2, arguments: {dim: 30}}, budget: 80}
  zdt3-30: {task: {name: 'designs:Library', problem: ZDT3, arguments: {dim: 30}}, budget: 80}
  dtlz2-8: {task: {name: 'designs:Bent', problem: DTLZ2, arguments: {dim: 8, num_objectives: 3}}, budget: 80}
  vehicle: {task: {name: 'designs:Library', problem: VehicleSafety}, budget: 60}
methods:
  vbomi: auto
  tpe: {solver: 'peers:tpe'}
  nsga2: {solver: 'peers:nsga2'}
  optuna_gp: {solver: 'peers:optuna_gp'}
seeds: 10
directory: ../runs/benchmarks/objectives
sizes:
  short: {}
  long:
    methods: {optuna_gp: null}
    tasks:
      zdt1-30: {budget: 200}
      zdt2-30: {budget: 200}
      zdt3-30: {budget: 200}
      dtlz2-8: {budget: 200}
      vehicle: {budget: 200}
