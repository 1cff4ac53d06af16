# GRAPE's attacks: queries to the first success. A seed is an image. To name CIFAR-10's file:
#   --tasks.cifar.task.images=cifar-10-binary.tar.gz
tasks:
  mnist: {task: {name: mnist_attack}}
  cifar: {task: {name: cifar_attack}}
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
directory: ../../runs/papers/grape_attacks
sizes:
  quick:    # in tiles of 4 x 4 pixels: 49 and 192 inputs
    tasks: {mnist: {task: {tile: 4, radius: 0.3}}, cifar: {task: {tile: 4}}}
    methods:
      turbo: {fit_steps: 10, candidates: 1000}
      vanilla: {fit_steps: 20, restarts: 2, ascent_steps: 30}
      nestbo: {refine: {queries: 20}}
    budget: 150
    seeds: 5
  full: {budget: 2000, seeds: 10}
