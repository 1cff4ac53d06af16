# VBO-MI as in its paper (arXiv 2601.08172), on the paper's Ackley budget. In Python: vbomi.VBOMI.paper().
objective:
  task: {name: ackley, dim: 10}
method:
  name: vbomi
  frame: fixed

  action: plain               # E: a 16-number seed -> 128 -> 128 -> d, and tanh onto the box
  action_width: 128
  action_steps: 10            # K_b
  action_rate: 0.002
  beta: 100

  helper_width: 64            # D: an LSTM on x and one on y, joined -> 64 -> 64 -> 1
  helper_steps: 5             # K_a
  helper_rate: 0.002
  helper_batch: 128           # the whole batch, at any size that the paper uses

  head: linear                # g: d -> 128 -> 128 -> 1
  activation: relu
  surrogate_width: 128
  surrogate_steps: 10         # K_s
  surrogate_rate: 0.001
  surrogate_batch: null       # one real batch's worth
  window: 100000              # the whole replay buffer

  warmup_batches: 30          # W
  warmup_steps: 200
  replay_batches: 100
budget: 6000
batch_size: 60
seed: 0
directory: ../runs/vbomi_paper
