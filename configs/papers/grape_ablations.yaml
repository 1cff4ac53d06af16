# GRAPE's ablations and sweeps, each one change from the paper's form.
tasks:
  mnist: {task: {name: mnist_attack}, budget: 2000}
  cifar: {task: {name: cifar_attack}, budget: 2000}
  prompts: {task: {name: prompts, dim: 128}, budget: 210}
methods:
  grape paper: {name: grape, form: paper}
  mpd: {name: mpd}
  MPD-Refine: {name: mpd, refine: ascent}
  RandExp: {name: grape, form: paper, refine: random}
  product: {name: grape, form: paper, exploit: {criterion: product}}
  SE kernel: {name: grape, form: paper, kernel: squared_exponential}
  mpd SE kernel: {name: mpd, kernel: squared_exponential}
  tau_explore 1: {name: grape, form: paper, refine: {queries: 1}}
  tau_explore 3: {name: grape, form: paper, refine: {queries: 3}}
  tau_explore 10: {name: grape, form: paper, refine: {queries: 10}}
  cap 10: {name: grape, form: paper, exploit: {steps: 10}}
  cap 50: {name: grape, form: paper, exploit: {steps: 50}}
  eta 0.01: {name: grape, form: paper, exploit: {eta: 0.01}}
  eta 0.1: {name: grape, form: paper, exploit: {eta: 0.1}}
  eta 0.2: {name: grape, form: paper, exploit: {eta: 0.2}}
  threshold 0.0005: {name: grape, form: paper, exploit: {threshold: 0.0005}}
  threshold 0.05: {name: grape, form: paper, exploit: {threshold: 0.05}}
initial: 10
directory: ../../runs/papers/grape_ablations
sizes:
  quick:
    tasks: {mnist: {task: {tile: 4, radius: 0.3}, budget: 150}, cifar: null, prompts: {budget: 70}}
    seeds: 5
  full: {seeds: 10}
