# Tune a lander's controller: 12 inputs. Gymnasium's own constants earn 264.63. Needs the lander extra.
objective:
  task: {name: lunar_lander, terrains: 50}
budget: 3000
batch_size: 30
workers: 2
seed: 0
directory: ../runs/lunar_lander
