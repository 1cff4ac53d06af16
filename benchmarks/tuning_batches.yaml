# Where VBO-MI overtakes GRAPE, which sets the thresholds of `auto`, and what its own parts add. Tuned on.
tasks:
  f2-20 x16 30 rounds: {task: {name: 'problems:BBOB', function: 2, dim: 20}, budget: 480, batch_size: 16}
  f3-20 x16 30 rounds: {task: {name: 'problems:BBOB', function: 3, dim: 20}, budget: 480, batch_size: 16}
  f6-20 x16 30 rounds: {task: {name: 'problems:BBOB', function: 6, dim: 20}, budget: 480, batch_size: 16}
  f9-20 x16 30 rounds: {task: {name: 'problems:BBOB', function: 9, dim: 20}, budget: 480, batch_size: 16}
  f12-20 x16 30 rounds: {task: {name: 'problems:BBOB', function: 12, dim: 20}, budget: 480, batch_size: 16}
  f14-20 x16 30 rounds: {task: {name: 'problems:BBOB', function: 14, dim: 20}, budget: 480, batch_size: 16}
  f17-20 x16 30 rounds: {task: {name: 'problems:BBOB', function: 17, dim: 20}, budget: 480, batch_size: 16}
  f2-20 x30 80 rounds: {task: {name: 'problems:BBOB', function: 2, dim: 20}, budget: 2400, batch_size: 30}
  f3-20 x30 80 rounds: {task: {name: 'problems:BBOB', function: 3, dim: 20}, budget: 2400, batch_size: 30}
  f6-20 x30 80 rounds: {task: {name: 'problems:BBOB', function: 6, dim: 20}, budget: 2400, batch_size: 30}
  f9-20 x30 80 rounds: {task: {name: 'problems:BBOB', function: 9, dim: 20}, budget: 2400, batch_size: 30}
  f12-20 x30 80 rounds: {task: {name: 'problems:BBOB', function: 12, dim: 20}, budget: 2400, batch_size: 30}
  f14-20 x30 80 rounds: {task: {name: 'problems:BBOB', function: 14, dim: 20}, budget: 2400, batch_size: 30}
  f17-20 x30 80 rounds: {task: {name: 'problems:BBOB', function: 17, dim: 20}, budget: 2400, batch_size: 30}
methods:
  vbomi: vbomi
  grape: grape
  no information term: {name: vbomi, beta: 0}
  one neural feature: {name: vbomi, surrogate_width: 1}
seeds: 2
directory: ../runs/benchmarks/tuning_batches
