"""The tuning constants that all GPU kernels share. None of them changes a result.

They come from counts of instructions and from CUDA's documentation, not from timing a card.
"""

# Parts of the memory that a rank may use on a card.
DATABASE_SHARE = 0.6
SCRATCH_SHARE = 0.2
RESULTS_SHARE = 0.04
LEAST_SEGMENTS = 4  # of the database, that its share holds
LONGEST_SEGMENT = 1 << 28
MOST_RESULT_BYTES = 1 << 28  # that are set aside for results which may not come

# The kernels that give each thread, or each warp, a pair.
PAIR_BLOCKS = 8  # for each multiprocessor, to hide the latency of the scratch memory
LEAST_TEAMS = 4096  # if fewer whole matrices fit in the scratch, they go in slabs
