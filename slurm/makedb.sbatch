#!/bin/bash
# sbatch slurm/makedb.sbatch FASTA... -o DATABASE [--append]
# A job that is pre-empted resumes from its checkpoint, and an old database stays whole.
#SBATCH --job-name=lsdbs-makedb
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=2
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append

srun --cpus-per-task="$SLURM_CPUS_PER_TASK" lsdbs makedb "$@"
