"""The scan kernel's tuning constants. None of them changes a result.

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
