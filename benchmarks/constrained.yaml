# Constraints on outputs. Reported only. `short` is as much as Optuna's GP can run in about an hour; `long` leaves it out.
tasks:
  sphere-10: {task: {name: 'designs:Coco', function: 2, dim: 10}, budget: 80}
  ellipsoid-5: {task: {name: 'designs:Coco', function: 9, dim: 5}, budget: 60}
  slope-10: {task: {name: 'designs:Coco', function: 13, dim: 10}, budget: 80}
  discus-5: {task: {name: 'designs:Coco', function: 26, dim: 5}, budget: 60}
  rastrigin-5: {task: {name: 'designs:Coco', function: 44, dim: 5}, budget: 60}
  vessel: {task: 'designs:PressureVessel', budget: 60}
  beam: {task: 'designs:WeldedBeam', budget: 60}
  keane-30: {task: {name: 'designs:Library', problem: KeaneBumpFunction, arguments: {dim: 30}}, budget: 100}
methods:
  vbomi: auto
  cobyqa: {solver: 'peers:constrained_cobyqa'}
  tpe: {solver: 'peers:tpe'}
  nsga2: {solver: 'peers:nsga2'}
  optuna_gp: {solver: 'peers:optuna_gp'}
seeds: 10
directory: ../runs/benchmarks/constrained
sizes:
  short: {}
  long:
    methods: {optuna_gp: null}
    tasks:
      sphere-10: {budget: 300}
      ellipsoid-5: {budget: 200}
      slope-10: {budget: 300}
      discus-5: {budget: 200}
      rastrigin-5: {budget: 200}
      vessel: {budget: 200}
      beam: {budget: 200}
      keane-30: {budget: 400}
      rotated-10: {task: {name: 'designs:Coco', function: 22, dim: 10}, budget: 300}
      cigar-10: {task: {name: 'designs:Coco', function: 33, dim: 10}, budget: 300}
      powers-10: {task: {name: 'designs:Coco', function: 39, dim: 10}, budget: 300}
      gauged-vessel: {task: {name: 'designs:PressureVessel', gauges: true}, budget: 200}
