# The part of the benchmark that defaults are tuned on, with each idea left out in turn.
tasks:
  f2-2: {task: {name: 'problems:BBOB', function: 2, dim: 2}, budget: 50}
  f3-2: {task: {name: 'problems:BBOB', function: 3, dim: 2}, budget: 50}
  f6-2: {task: {name: 'problems:BBOB', function: 6, dim: 2}, budget: 50}
  f9-2: {task: {name: 'problems:BBOB', function: 9, dim: 2}, budget: 50}
  f11-2: {task: {name: 'problems:BBOB', function: 11, dim: 2}, budget: 50}
  f12-2: {task: {name: 'problems:BBOB', function: 12, dim: 2}, budget: 50}
  f14-2: {task: {name: 'problems:BBOB', function: 14, dim: 2}, budget: 50}
  f17-2: {task: {name: 'problems:BBOB', function: 17, dim: 2}, budget: 50}
  f19-2: {task: {name: 'problems:BBOB', function: 19, dim: 2}, budget: 50}
  f21-2: {task: {name: 'problems:BBOB', function: 21, dim: 2}, budget: 50}
  f2-6: {task: {name: 'problems:BBOB', function: 2, dim: 6}, budget: 120}
  f3-6: {task: {name: 'problems:BBOB', function: 3, dim: 6}, budget: 120}
  f6-6: {task: {name: 'problems:BBOB', function: 6, dim: 6}, budget: 120}
  f9-6: {task: {name: 'problems:BBOB', function: 9, dim: 6}, budget: 120}
  f11-6: {task: {name: 'problems:BBOB', function: 11, dim: 6}, budget: 120}
  f12-6: {task: {name: 'problems:BBOB', function: 12, dim: 6}, budget: 120}
  f14-6: {task: {name: 'problems:BBOB', function: 14, dim: 6}, budget: 120}
  f17-6: {task: {name: 'problems:BBOB', function: 17, dim: 6}, budget: 120}
  f19-6: {task: {name: 'problems:BBOB', function: 19, dim: 6}, budget: 120}
  f21-6: {task: {name: 'problems:BBOB', function: 21, dim: 6}, budget: 120}
  f2-20: {task: {name: 'problems:BBOB', function: 2, dim: 20}, budget: 400}
  f3-20: {task: {name: 'problems:BBOB', function: 3, dim: 20}, budget: 400}
  f6-20: {task: {name: 'problems:BBOB', function: 6, dim: 20}, budget: 400}
  f9-20: {task: {name: 'problems:BBOB', function: 9, dim: 20}, budget: 400}
  f11-20: {task: {name: 'problems:BBOB', function: 11, dim: 20}, budget: 400}
  f12-20: {task: {name: 'problems:BBOB', function: 12, dim: 20}, budget: 400}
  f14-20: {task: {name: 'problems:BBOB', function: 14, dim: 20}, budget: 400}
  f17-20: {task: {name: 'problems:BBOB', function: 17, dim: 20}, budget: 400}
  f19-20: {task: {name: 'problems:BBOB', function: 19, dim: 20}, budget: 400}
  f21-20: {task: {name: 'problems:BBOB', function: 21, dim: 20}, budget: 400}
  f14-20 noisy: {task: {name: 'problems:BBOB', function: 14, dim: 20}, budget: 400, relative_noise: 0.1}
  f9 6 of 60: {task: {name: 'problems:BBOB', function: 9, dim: 60, active: 6}, budget: 400}
  f14-15 boundary: {task: {name: 'problems:BBOB', function: 14, dim: 15, boundary: true}, budget: 300}
  peaks: {task: {name: 'problems:Fit', model: peaks}, budget: 300}
methods:
  grape: grape
  no probes of the axes: {name: grape, start: local}
  no further sweeps: {name: grape, start: {sweeps: 0}}
  three queries at any dimension: {name: grape, refine: {per_dim: 3}}
  no skipped refinement: {name: grape, refine: {skip_up_to: 0}}
seeds: 3
directory: ../runs/benchmarks/tuning
