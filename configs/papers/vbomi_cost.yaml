# Time and FLOPs of an iteration, against the number of observations. Random results pad the data between iterations.
tasks:
  ackley: {task: {name: ackley, dim: 10}}
  rover: {task: {name: rover}}
methods:
  vbomi paper: {name: vbomi, form: paper, warmup_batches: 1}
  vbomi: {name: vbomi}
  gp: {name: gp}
  ibnn: {name: ibnn}
  dkl: {name: dkl}
  laplace: {name: laplace}
  hmc: {name: hmc}
  sghmc: {name: sghmc}
  focal: {name: focal}
initial: 30
padding: 1
flops: true
seeds: 1
directory: ../../runs/papers/vbomi_cost
sizes:
  quick:
    tasks: {rover: null}
    methods:
      gp: &cut {restarts: 2, raw_samples: 64, ascent_steps: 25, samples: 32, fit_steps: 25}
      ibnn: *cut
      dkl: &neural {<<: *cut, width: 32, training_steps: 200}
      laplace: *neural
      hmc: {<<: *neural, samples: 16, warmup: 10, leapfrog_steps: 15}
      sghmc: {<<: *neural, samples: 16, thinning: 15}
      focal: {inducing: 50, fit_steps: 30, candidates: 300}
    budget: 800
    batch_size: 10
  full: {budget: 6000, batch_size: 60}
