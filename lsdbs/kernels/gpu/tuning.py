"""The GPU code's tuning constants. None of them changes a result.

They come from counts of instructions and from CUDA's documentation, not from timing a card.
"""

# The layout of queries. Each choice of rows is a multiple of the sieve's width.
ROW_CHOICES = (8, 12, 16, 20, 24, 28, 32)  # for a lane; more would spill with 512 threads
STEP_OVERHEAD = 7  # a step's shuffles, loads and branches take as long as this many rows
TWO_SUBJECTS_COST = 1.3  # of a step, which then joins two scores for each row
UNDIVIDED_SHARE = 0.05  # of the work: more subjects in a warp do not hasten the longest subject

# The items of a launch. They shrink from the first to the last, so that blocks finish together.
ITEMS_PER_BLOCK = 8
LONGEST_ITEM = 16_384  # columns, which bounds the scratch between passes

SIEVE_WIDTH = 4
SIEVE_COST = 0.63  # against the exact kernel's, by their instructions
RETRY_SHARE = 0.01  # of the time may go to trying the sieve again after it has lost
HIGHEST_SIEVE_GAP = 1000  # with a dearer gap, the cost of crossing a block could overflow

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
LEAST_WARP_ROWS = 256  # of a pair that a warp shares: a strip for each thread
LEAST_OCCUPANCY = 0.25  # if a thread for each read would use less of the card, warps share them

# The cells that a thread sweeps in one launch, which should take a tenth of a second or so.
READ_LAUNCH_CELLS = 1 << 22
HMM_LAUNCH_CELLS = 1 << 19
