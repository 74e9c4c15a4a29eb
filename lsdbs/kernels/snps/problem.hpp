// What the test of pairs of SNPs is given and gives back, on a CPU or a GPU. Only plain data
// belongs here, and __init__.py has the same layouts.
//
// A pair's table has a cell 3 * i + j for the samples with i minor alleles of the first SNP and j
// of the second. A set of cells is a mask. The terms of the model are 1, i, j and i * j.
#pragma once

#include <cstdint>

namespace lsdbs::snps {

inline constexpr int kCells = 9, kTerms = 4, kAllTerms = 15;
inline constexpr int kMostCovariates = 60;

enum Plane { kOneAllele, kTwoAlleles, kCalled, kPlanes };

struct Genotypes {
  const uint32_t*
      planes;  // [SNP][plane][word]: a bit for each case, and from a new word on each control
  const int32_t* totals;  // [SNP][cases or controls][plane]: how many of those bits are set
  const int64_t* places;  // of each SNP; those on different chromosomes lie far apart
  int32_t case_words, words, samples;
};

// What follows from the terms alone, for any table.
struct Geometry {
  static constexpr int kMostFaces = 128;

  // A direction of the coefficients, by the cells whose odds it raises and lowers.
  struct Face {
    uint16_t raised, lowered;
  };

  Face faces[2][kMostFaces];   // without the product and with it; the rest are empty
  uint8_t bases[1 << kCells];  // the terms that on these cells do not follow from earlier ones
};

// Some SNPs against some others, as stretches of a list. Only pairs in rising order are tested.
struct Tile {
  int32_t row, row_stop, column, column_stop;
};

struct Table {
  int32_t first, second;
  int32_t samples[kCells], cases[kCells];
};

struct Finding {
  int32_t first, second;
  int64_t samples;
  double statistic;
  double odds_ratio;  // NaN if it has no finite estimate
};

struct Tally {
  unsigned long long tests, untestable, near, findings;
};

struct Request {
  Genotypes genotypes;
  const Geometry* geometry;
  const int32_t* list;
  const Tile* tiles;
  int64_t tile_count, least_distance;
  double floor;  // the least statistic of a finding
  int32_t screens, covariate_count;
  const double* covariates;  // [bit of a plane][covariate]
  Finding* findings;         // as many as there is room for
  int64_t room;
  Tally* tally;
};

}  // namespace lsdbs::snps
