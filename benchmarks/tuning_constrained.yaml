# Where the search under constraints is tuned. None of these is reported.
tasks:
  f3-5: {task: {name: 'designs:Coco', function: 3, dim: 5}, budget: 80}
  f8-10: {task: {name: 'designs:Coco', function: 8, dim: 10}, budget: 150}
  f15-5: {task: {name: 'designs:Coco', function: 15, dim: 5}, budget: 60}
  f20-5: {task: {name: 'designs:Coco', function: 20, dim: 5}, budget: 100}
  f37-5: {task: {name: 'designs:Coco', function: 37, dim: 5}, budget: 80}
  f4-20: {task: {name: 'designs:Coco', function: 4, dim: 20}, budget: 200}
  f49-3: {task: {name: 'designs:Coco', function: 49, dim: 3}, budget: 60}
  spring: {task: {name: 'designs:Library', problem: TensionCompressionString}, budget: 80}
  reducer: {task: {name: 'designs:Library', problem: SpeedReducer}, budget: 60}
  gramacy: {task: {name: 'designs:Library', problem: ConstrainedGramacy}, budget: 40}
  hartmann: {task: {name: 'designs:Library', problem: ConstrainedHartmannSmooth}, budget: 80}
methods:
  vbomi: auto
  cobyqa: {solver: 'peers:constrained_cobyqa'}
seeds: 5
directory: ../runs/benchmarks/tuning_constrained
