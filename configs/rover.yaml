# Steer a rover past 113 obstacles: 60 inputs, in batches. No path can earn more than 4.936.
objective:
  task: {name: rover}    # the seed draws the obstacles; `map: obstacles.csv` reads their centres, x and y
budget: 3000
batch_size: 30
seed: 0
directory: ../runs/rover
