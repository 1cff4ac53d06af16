#!/bin/bash
# sbatch examples/slurm/ddp.sbatch tune.yaml
# One rank for each GPU, with one budget and one study.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --time=04:00:00

srun python -m vbomi.fit --config "$1" --trainer="{accelerator: gpu, devices: 4, num_nodes: 2, strategy: ddp}"
