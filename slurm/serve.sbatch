#!/bin/bash
# sbatch slurm/serve.sbatch DATABASE... [OPTION...]
# The token is $LSDBS_TOKEN, or else in the file lsdbs-token, which is made if it is missing.
# The service stops a minute before the time limit. Submit it again from the same folder, and it
# finishes the jobs that were waiting. It also uses any GPUs that the job has.
#SBATCH --job-name=lsdbs
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=12:00:00
#SBATCH --signal=USR1@60

# The MPI plugin is yours, or the site's default, or else the one that suits the MPI library.
if [ -z "$SLURM_MPI_TYPE" ] && scontrol show config | grep -Eq '^MpiDefault *= .?(none|null)'; then
    lsdbs info | grep -q 'Open MPI' && export SLURM_MPI_TYPE=pmix || export SLURM_MPI_TYPE=pmi2
fi

if [ -z "$LSDBS_TOKEN" ]; then
    [ -s lsdbs-token ] || (umask 077 && head -c 24 /dev/urandom | base64 | tr /+ _- >lsdbs-token) || exit
    export LSDBS_TOKEN=$(<lsdbs-token)
fi

# Rank 0 runs on this node, so the log's address is the one to tunnel to.
srun --cpu-bind=none --kill-on-bad-exit=1 lsdbs serve --host 0.0.0.0 "$@"
