# One evaluation at a time. Reported only: nothing is tuned on these.
tasks:
  f1-40: {task: {name: 'problems:BBOB', function: 1, dim: 40}, budget: 300}
  f4-10: {task: {name: 'problems:BBOB', function: 4, dim: 10}, budget: 300}
  f5-20: {task: {name: 'problems:BBOB', function: 5, dim: 20}, budget: 100}
  f7-10: {task: {name: 'problems:BBOB', function: 7, dim: 10}, budget: 300}
  f8-10: {task: {name: 'problems:BBOB', function: 8, dim: 10}, budget: 400}
  f10-10: {task: {name: 'problems:BBOB', function: 10, dim: 10}, budget: 400}
  f13-20: {task: {name: 'problems:BBOB', function: 13, dim: 20}, budget: 400}
  f15-5: {task: {name: 'problems:BBOB', function: 15, dim: 5}, budget: 200}
  f16-5: {task: {name: 'problems:BBOB', function: 16, dim: 5}, budget: 200}
  f18-20: {task: {name: 'problems:BBOB', function: 18, dim: 20}, budget: 400}
  f20-10: {task: {name: 'problems:BBOB', function: 20, dim: 10}, budget: 300}
  f22-5: {task: {name: 'problems:BBOB', function: 22, dim: 5}, budget: 200}
  f23-2: {task: {name: 'problems:BBOB', function: 23, dim: 2}, budget: 100}
  f24-20: {task: {name: 'problems:BBOB', function: 24, dim: 20}, budget: 400}
  f8-10 noisy: {task: {name: 'problems:BBOB', function: 8, dim: 10}, budget: 300, relative_noise: 0.1}
  f13 5 of 40: {task: {name: 'problems:BBOB', function: 13, dim: 40, active: 5}, budget: 300}
  f10-10 boundary: {task: {name: 'problems:BBOB', function: 10, dim: 10, boundary: true}, budget: 300}
  ackley-100: {task: {name: ackley, dim: 100}, budget: 300}
  predators: {task: {name: 'problems:Fit', model: predators}, budget: 200}
  lander: {task: {name: lunar_lander, terrains: 2}, budget: 150}
methods:
  vbomi: auto
  cmaes: {solver: 'peers:cmaes'}
  lqcma: {solver: 'peers:lqcma'}
  cobyqa: {solver: 'peers:cobyqa'}
  tpe: {solver: 'peers:tpe'}
  ngopt: {solver: 'peers:ngopt'}
seeds: 10
directory: ../runs/benchmarks/sequential
