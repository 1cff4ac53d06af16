# Make a small CNN misread a digit: 784 inputs. The run stops at the first margin below 0. Needs mlxtend.
objective:
  task: {name: mnist_attack, radius: 0.2}    # the seed picks the digit
method: grape
budget: 2000
seed: 0
directory: ../runs/mnist_attack
