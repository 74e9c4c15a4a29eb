#!/bin/bash
# sbatch slurm/a3m.sbatch QUERIES DATABASE -o FOLDER [OPTION...]
# Two minutes before the time limit, the run saves its work and the job requeues itself.
# It also uses any GPUs that the job has, as with `sbatch --gpus-per-node=1`.
#SBATCH --job-name=lsdbs
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --signal=USR1@120
#SBATCH --open-mode=append

# The MPI plugin is yours, or the site's default, or else the one that suits the MPI library.
if [ -z "$SLURM_MPI_TYPE" ] && scontrol show config | grep -Eq '^MpiDefault *= .?(none|null)'; then
    lsdbs info | grep -q 'Open MPI' && export SLURM_MPI_TYPE=pmix || export SLURM_MPI_TYPE=pmi2
fi

# srun reports any abort as 137, so a run that loses a frozen rank leaves its status in a file.
export LSDBS_STATUS_FILE=$PWD/.lsdbs-$SLURM_JOB_ID.status
srun --cpu-bind=none --kill-on-bad-exit=1 lsdbs a3m "$@"
status=$?
[ -s "$LSDBS_STATUS_FILE" ] && status=$(<"$LSDBS_STATUS_FILE") && rm "$LSDBS_STATUS_FILE"
[ $status = 75 ] && scontrol requeue "$SLURM_JOB_ID"
exit $status
