# Compares methods and batch sizes on one task, a W&B run for each. From the repository's root:
#   wandb sweep examples/sweep/sweep.yaml, then the `wandb agent` command that it prints
method: grid
metric: {name: regret, goal: minimize}
parameters:
  method.name: {values: [grape, vbomi]}
  batch_size: {values: [1, 8]}
  seed: {values: [0, 1, 2]}
command:
  - ${env}
  - ${interpreter}
  - -m
  - vbomi.fit
  - --config=configs/ackley.yaml
  - --wandb={}
  - --directory=runs/sweep/${envvar:WANDB_RUN_ID}
  - ${args}
