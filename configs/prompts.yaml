# Find the best of a pool of prompts. Build the pool once (python -m vbomi.tasks.prompt_pool), or name BoLT's table.
objective:
  task: {name: prompts, dim: 128}    # or 256, 512, 768; for BoLT add table: FILE.parquet, reduction: cut
budget: 210
seed: 0
directory: ../runs/prompts
