// The tuning constants of pairwise alignment on a CPU. None of them changes a result.
#pragma once

namespace lsdbs {

// One way to make the first pass of a scan, in 8 bits. scanner.hpp describes the cascade.
struct Stage {
  int width;      // of the recurrence's block: 1 is exact, and a wider one is a sieve
  int strips[2];  // the columns that 16 and 32 registers hold, whose cells hide each other's
                  // latency; 0 if they hold no block
  int row_cost;   // the instructions for a vector of cells
  int by_mask;    // the cells of a block that take the other way to a maximum, where there is one
  // In the time of an exact 8-bit cell: what it saves over the stage before, and what it loses on a
  // cell that passes. Those seldom fill their lanes, but a third of what passes the widest sieve
  // would pass the next one too.
  double saving, passing_cost;
};

inline constexpr Stage kStages[] = {{1, {4, 8}, 9, 0, 1.0, 2.0},
                                    {2, {6, 8}, 6, 1, 0.28, 1.8},
                                    {4, {8, 16}, 5, 2, 0.18, 1.2},
                                    {8, {8, 16}, 4, 3, 0.08, 4.0},
                                    {16, {0, 16}, 4, 3, 0.03, 4.0}};
inline constexpr int kStageCount = sizeof kStages / sizeof(Stage);

// The sieves that pay, for letters and for position-specific scores, with 16 and with 32 registers.
// A strip of one block waits for its own results, unless it has lookups to do meanwhile.
inline constexpr int kSieveCounts[2][2] = {{2, 4}, {3, 4}};

}  // namespace lsdbs

namespace lsdbs::tuning {

// The row state of a pass. It stays in a 256 kB L2 cache, and has rows enough to pay for a profile.
inline constexpr int kPassBytes = 128 << 10;

// A single pair goes in passes of this many cells, between which it can be halted.
inline constexpr int kPairPassCells = 1 << 24;

// Time, in vector instructions, for choosing between a batch and single pairs.
inline constexpr int kBatchColumnCost = 100;  // a column's profile and transposition
inline constexpr int kPairSegmentCost = 12;   // a vector of cells
inline constexpr int kPairColumnCost = 100;   // the latency of the scan across the lanes

// The share of the time that may go to trying a stage again. Each loss cuts it, down to the least.
inline constexpr double kPatienceLeft = 0.25;
inline constexpr double kRetryShare = 0.01;

// What a stage may save up, in residues, to get through a stretch of relatives.
inline constexpr double kMostSavings = 100'000;

// Folds are fitted to this many rows, in this many rounds, with odds that suit scores in half bits.
inline constexpr int kFoldSample = 1000;
inline constexpr int kFoldRounds = 4;
inline constexpr double kFoldLambda = 0.25;

// Lanes are skipped if they hold no score this high.
inline constexpr int kLeastUsefulLimit = 40;

// A traceback keeps this much of the matrix at a time, but no fewer columns than this...
inline constexpr int kSlabBytes = 256 << 10;
inline constexpr int kLeastSlabColumns = 32;
// ...and this many checkpoints for each stretch that it has to compute again.
inline constexpr int kCheckpoints = 64;

// Further HSPs keep a checkpoint for each span of columns, within these limits.
inline constexpr int kLeastSpanColumns = 64;
inline constexpr int kMostSpans = 256;
inline constexpr int kSpanBytes = 16 << 20;

// Packed scores start in 32 bits if more of a sample than this overflows 16.
inline constexpr double kMostOverflows = 0.25;

}  // namespace lsdbs::tuning
