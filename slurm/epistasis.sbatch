#!/bin/bash
# sbatch slurm/epistasis.sbatch PREFIX -o OUTPUT [OPTION...]
# Two minutes before the time limit, the run saves its work and the job requeues itself.
# It also uses any GPUs that the job has, as with `sbatch --gpus-per-node=1`.
#SBATCH --job-name=lsdbs
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --signal=USR1@120
#SBATCH --open-mode=append

lsdbs info | grep -q 'Open MPI' && mpi=pmix || mpi=pmi2
srun --mpi="${SLURM_MPI_TYPE:-$mpi}" --cpu-bind=none --kill-on-bad-exit=1 \
    lsdbs epistasis "$@"
status=$?
[ $status = 75 ] && scontrol requeue "$SLURM_JOB_ID"
exit $status
