# Queries to the first success; a seed is an image. Reported only. To name CIFAR-10's file:
#   --tasks.cifar.task.images=cifar-10-binary.tar.gz
tasks:
  mnist: {task: {name: mnist_attack}}
  cifar: {task: {name: cifar_attack}}
methods:
  vbomi: auto
  square_attack: {solver: 'peers:square_attack'}
budget: 2000
seeds: 10
directory: ../runs/benchmarks/attacks
