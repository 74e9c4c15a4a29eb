"""The GPU code's tuning constants. None of them changes a result."""

ROW_CHOICES = (32, 24, 16, 8)  # for a lane; more than 32 would spill with 512 threads
STEP_OVERHEAD = 6  # a step's shuffles, loads and branches take as long as this many rows

# A stream's columns. The wavefront takes 31 to fill, and a block's warps wait for the longest.
SHORTEST_STREAM = 512
LONGEST_STREAM = 16_384
STREAMS_PER_WARP = 8  # so that blocks finish together

SIEVE_WIDTH = 4
SIEVE_COST = 0.7  # against the exact kernel's, by their instructions
RETRY_SHARE = 0.01  # of the time may go to trying the sieve again after it has lost
HIGHEST_SIEVE_GAP = 1000  # with a dearer gap, the cost of crossing a block could overflow

# Parts of the card's free memory.
DATABASE_SHARE = 0.6
SCRATCH_SHARE = 0.2
LEAST_SEGMENTS = 4  # of the database, that its share holds
LONGEST_SEGMENT = 1 << 28

FIRST_ROOM = 1 << 16  # for found pairs; a launch that finds more is repeated with room for them

# For the kernels that give each thread a pair.
PAIR_BLOCKS = 8  # for each multiprocessor, to hide the latency of the scratch memory
LEAST_PAIR_LANES = 4096  # if fewer whole matrices fit in the scratch, they go in slabs
FIRST_MATCHES = 4  # room for each column's; a launch that finds more is repeated
FIRST_RUNS = 32  # the same for each traceback
