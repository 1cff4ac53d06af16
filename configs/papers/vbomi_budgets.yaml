# VBO-MI at the paper's own budgets, beside the rivals that are cheap enough to run there on any machine.
tasks:
  ackley: {task: {name: ackley, dim: 10}, budget: 6000, batch_size: 60}
  levy: {task: {name: levy, dim: 20}, budget: 6000, batch_size: 60}
  griewank: {task: {name: griewank, dim: 20}, budget: 6000, batch_size: 60}
  lander: {task: {name: lunar_lander}, budget: 3000}
  pests: {task: {name: pest_control}, budget: 2000}
  rover: {task: {name: rover}, budget: 3000}
methods: {vbomi paper: {name: vbomi, form: paper}, vbomi: vbomi, cmaes: cmaes, random: random}
batch_size: 30
directory: ../../runs/papers/vbomi_budgets
sizes:
  quick: {tasks: {lander: null}, seeds: 3}
  full: {seeds: 5}
