objective:
  python: objective:score    # a function in objective.py, beside this file
  # command: [python, simulate.py, --rate, "{rate}"]    # or a program, whose last line of output is the result

space:
  rate: {low: 1e-5, high: 1, log: true}
  dropout: {low: 0, high: 0.8}    # add step: 0.1 to keep to 0, 0.1, ... 0.8
  layers: {low: 1, high: 8, integer: true}
  activation: {choices: [relu, tanh, gelu]}

direction: minimize    # or maximize; {loss: minimize} if the objective returns named outputs
budget: 40             # evaluations; raise it and run again to go on
seed: 0

# constraints: ["layers + 10*dropout <= 9"]    # on parameters, or on named outputs
# workers: 4              # evaluate several points at once
# timeout: 600            # seconds for one evaluation
# retries: 2              # more attempts at an evaluation that fails
# warm_start: old.csv     # earlier results: a column for each parameter, and one called value
# directory: runs/first   # a new objective, or a new set of parameters, needs a new directory
# wandb: {project: tuning}
