# VBO-MI against its baselines, on its six tasks and the two of its appendix. The synthetic optima are shifted.
tasks:
  ackley: {task: {name: ackley, dim: 10}}
  levy: {task: {name: levy, dim: 20}}
  griewank: {task: {name: griewank, dim: 20}}
  lander: {task: {name: lunar_lander}}
  pests: {task: {name: pest_control}}
  rover: {task: {name: rover}}
  rastrigin: {task: {name: rastrigin, dim: 20}}
  hartmann: {task: {name: hartmann}}
methods:
  vbomi paper: {name: vbomi, form: paper}
  vbomi: {name: vbomi}
  gp: {name: gp}
  ibnn: {name: ibnn}
  dkl: {name: dkl}
  laplace: {name: laplace}
  hmc: {name: hmc}
  sghmc: {name: sghmc}
  focal: {name: focal}
  cmaes: {name: cmaes}
  random: {name: random}
directory: ../../runs/papers/vbomi_tasks
sizes:
  quick:    # every method's inner loops are cut, and the warm-up keeps its share of the budget
    tasks: {lander: {task: {terrains: 2}}, rastrigin: null, hartmann: null}
    methods:
      vbomi paper: {warmup_batches: 4}
      gp: &cut {restarts: 2, raw_samples: 64, ascent_steps: 25, samples: 32, fit_steps: 25}
      ibnn: *cut
      dkl: &neural {<<: *cut, width: 32, training_steps: 200}
      laplace: *neural
      hmc: {<<: *neural, samples: 16, warmup: 10, leapfrog_steps: 15}
      sghmc: {<<: *neural, samples: 16, thinning: 15}
      focal: {inducing: 50, fit_steps: 30, candidates: 300}
    budget: 120
    batch_size: 10
    seeds: 3
  full:
    tasks:
      ackley: &synthetic {budget: 6000, batch_size: 60}
      levy: *synthetic
      griewank: *synthetic
      rastrigin: *synthetic
      hartmann: *synthetic
      pests: {budget: 2000}
    budget: 3000
    batch_size: 30
    seeds: 5
