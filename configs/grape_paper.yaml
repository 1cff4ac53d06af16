# GRAPE as its paper has it (arXiv 2608.25116). In Python: vbomi.GRAPE.paper()
objective:
  task: {name: ackley, dim: 10}
method:
  name: grape
  kernel: matern          # ARD Matérn-5/2; the paper's variant is squared_exponential
  window: 200             # the GP sees the results nearest the iterate, which bounds its cost
  start: {name: uniform, queries: 10}
  fit: {name: full}       # every hyperparameter by maximum likelihood
  refine:
    name: ascent          # each query maximises the drop in Tr(Sigma)
    queries: 5            # tau_explore
  exploit:
    name: fixed
    eta: 0.05
    steps: 30             # the cap
    threshold: 0.005      # tau_thresh
  restart: null
  survey: null
  pictures: null
budget: 200
seed: 0
directory: ../runs/grape_paper
