# python -m vbomi.fit --config examples/simulator/tune.yaml
objective:
  command: [python, simulate.py]
  templates: [deck.in]      # filled in, in a folder for each trial, where the command then runs
  timeout: 60
space:
  stiffness: {low: 2000, high: 80000, log: true}
  damping: {low: 100, high: 8000, log: true}
direction: {discomfort: minimize}
workers: 2
budget: 60
