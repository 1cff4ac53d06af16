#!/bin/bash
# sbatch examples/slurm/dask.sbatch tune.yaml
# One Dask worker for each task. If the job runs out of time, submit it again: the study resumes.
#SBATCH --ntasks=32
#SBATCH --cpus-per-task=1
#SBATCH --time=04:00:00

scheduler="$PWD/scheduler-$SLURM_JOB_ID.json"
trap 'kill $(jobs -p); rm -f "$scheduler"' EXIT
dask scheduler --scheduler-file "$scheduler" --port 0 --no-dashboard --dashboard-address 127.0.0.1:0 \
    ${INTERFACE:+--interface "$INTERFACE"} &
srun dask worker --scheduler-file "$scheduler" --nthreads 1 --no-dashboard --no-nanny --memory-limit 0 &
python -m vbomi.fit --config "$1" --executor="{scheduler_file: $scheduler}" --workers="$SLURM_NTASKS"
