# VBO-MI's ablations and sweeps, each one change from the paper's form. With no surrogate it cannot run on pests.
tasks:
  ackley: {task: {name: ackley, dim: 10}}
  noisy ackley: {task: {name: ackley, dim: 10}, noise: 1}
  rover: {task: {name: rover}}
  lander: {task: {name: lunar_lander}}
methods:
  vbomi paper: {name: vbomi, form: paper}
  no surrogate: {solver: "vbomi.baselines.direct:solve"}
  GP exploration: {name: hybrid, form: paper, gp_term: exploration}
  GP exploitation: {name: hybrid, form: paper, gp_term: exploitation}
  warm-up 10: {name: vbomi, form: paper, warmup_batches: 10}
  warm-up 40: {name: vbomi, form: paper, warmup_batches: 40}
  warm-up 50: {name: vbomi, form: paper, warmup_batches: 50}
  batch 15: {name: vbomi, form: paper, batch_size: 15}
  batch 60: {name: vbomi, form: paper, batch_size: 60}
  beta 0: {name: vbomi, form: paper, beta: 0}
  beta 10: {name: vbomi, form: paper, beta: 10}
  beta 200: {name: vbomi, form: paper, beta: 200}
  UCB beta 10: {name: vanilla, acquisition: ucb, beta: 10}
  UCB beta 200: {name: vanilla, acquisition: ucb, beta: 200}
budget: 3000
batch_size: 30
seeds: 3
directory: ../../runs/papers/vbomi_ablations
sizes:
  quick:
    tasks: {rover: null, lander: null}
    methods: {UCB beta 10: null, UCB beta 200: null}
    budget: 2100
  full: {}
