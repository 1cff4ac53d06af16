# Make a small CNN misread a photograph: 3,072 inputs. The images are downloaded, unless `images` names a file.
objective:
  task: {name: cifar_attack}    # the seed picks the photograph
budget: 2000
seed: 0
directory: ../runs/cifar_attack
