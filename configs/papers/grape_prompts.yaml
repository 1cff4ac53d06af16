# GRAPE's prompt optimisation: 10 random prompts, then 200 queries. For BoLT, give each task
#   --tasks.128.task.table=FILE.parquet --tasks.128.task.reduction=cut
tasks:
  "128": {task: {name: prompts, dim: 128}}
  "256": {task: {name: prompts, dim: 256}}
  "512": {task: {name: prompts, dim: 512}}
  "768": {task: {name: prompts, dim: 768}}
methods:
  grape paper: {name: grape, form: paper}
  grape: {name: grape}
  gibo: {name: gibo}
  mpd: {name: mpd}
  minucb: {name: minucb}
  nestbo: {name: nestbo}
  turbo: {name: turbo}
  vanilla: {name: vanilla}
  random: {name: random}
initial: 10
directory: ../../runs/papers/grape_prompts
sizes:
  quick:    # our pool is a fifth the size of BoLT's
    tasks: {"256": null, "512": null}
    methods: {turbo: {fit_steps: 10}, vanilla: {fit_steps: 20}, nestbo: {refine: {queries: 20}}}
    budget: 70
    seeds: 5
  full: {budget: 210, seeds: 10}
