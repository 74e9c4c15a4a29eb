#!/bin/bash
# sbatch slurm/search-gpu.sbatch QUERIES DATABASE -o OUTPUT [OPTION...]
# Two minutes before the time limit, the search saves its work and the job requeues itself.
# The GPU scans, and the cores align its hits: give it as many as your nodes have for each GPU.
#SBATCH --job-name=lsdbs
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --signal=USR1@120
#SBATCH --open-mode=append

lsdbs info | grep -q 'Open MPI' && mpi=pmix || mpi=pmi2
srun --mpi="${SLURM_MPI_TYPE:-$mpi}" --cpu-bind=none --kill-on-bad-exit=1 \
    lsdbs search --device gpu "$@"
status=$?
[ $status = 75 ] && scontrol requeue "$SLURM_JOB_ID"
exit $status
