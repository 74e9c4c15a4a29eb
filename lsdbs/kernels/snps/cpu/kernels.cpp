// Counts and tests the pairs of some tiles.
//
// Layout: a lane has 32 samples of one of the tile's columns, so no count is summed across lanes.
//         Pairs that pass the screen wait until there is one for each lane of doubles.
#include "kernels.hpp"

#include "../../simd/lanes.hpp"
#include "../interaction.hpp"
#include "rows.hpp"

namespace lsdbs::LSDBS_ISA {

class TileTester {
 public:
  // `scratch` has a vector for each word of each plane.
  TileTester(const snps::Request& request, void* scratch, const bool* halted)
      : request_(request),
        genotypes_(request.genotypes),
        columns_(static_cast<Words*>(scratch)),
        halted_(halted) {}

  void run() {
    for (const snps::Tile* tile = request_.tiles; tile < request_.tiles + request_.tile_count;
         ++tile) {
      for (int column = tile->column; column < tile->column_stop; column += kCount) {
        if (__atomic_load_n(halted_, __ATOMIC_RELAXED)) return;
        const int count = tile->column_stop - column < kCount ? tile->column_stop - column : kCount;
        const int32_t* seconds = request_.list + column;
        const bool complete = load_columns(seconds, count);
        for (int row = tile->row; row < tile->row_stop; ++row) {
          const int first = request_.list[row];
          if (first < seconds[count - 1])
            test_row(first, seconds, count, complete && is_complete(first));
        }
      }
    }
    if (waiting_) test_waiting();
  }

 private:
  typedef uint32_t Words __attribute__((vector_size(sizeof(Bytes))));
  typedef uint8_t Octets __attribute__((vector_size(sizeof(Bytes))));
  typedef double Real __attribute__((vector_size(sizeof(Bytes))));
  typedef int32_t Half __attribute__((vector_size(sizeof(Bytes) / 2)));
  using Counts = Lanes<int32_t>::Word;
  static constexpr int kCount = Lanes<int32_t>::count, kReals = snps::kLanes<Real>;
  static constexpr int kPlanes = snps::kPlanes, kCells = snps::kCells;
  static constexpr int kByteWords = 31;  // whose bits a byte can count

  const int32_t* totals(int64_t snp, int group) const {
    return genotypes_.totals + (2 * snp + group) * kPlanes;
  }

  bool is_complete(int snp) const {
    return totals(snp, 0)[snps::kCalled] + totals(snp, 1)[snps::kCalled] == genotypes_.samples;
  }

  // Returns whether they have no missing call. Spare lanes repeat the last.
  bool load_columns(const int32_t* seconds, int count) {
    const int64_t size = int64_t{kPlanes} * genotypes_.words;
    bool complete = true;
    for (int n = 0; n < kCount; ++n) {
      const int snp = seconds[n < count ? n : count - 1];
      for (int64_t w = 0; w < size; ++w) columns_[w][n] = genotypes_.planes[snp * size + w];
      for (int p = 0; p < 2 * kPlanes; ++p)
        column_totals_[p / kPlanes][p % kPlanes][n] = totals(snp, 0)[p];
      complete &= is_complete(snp);
    }
    return complete;
  }

  // Counts the samples that a plane of the first SNP shares with some planes of the columns.
  template <int planes>
  LSDBS_INLINE void count_plane(const uint32_t* row, int start, int stop, Counts* counts) const {
    static constexpr int8_t kBitsSet[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    for (int b = 0; b < planes; ++b) counts[b] = Counts{};
    for (int w = start; w < stop;) {
      Octets sums[planes] = {};
      for (const int end = stop - w < kByteWords ? stop : w + kByteWords; w < end; ++w) {
        const Words word = Words{} + row[w], low = word & 0x0f0f0f0f, high = word ^ low;
        LSDBS_UNROLL
        for (int b = 0; b < planes; ++b) {
          const Words column = columns_[int64_t{b} * genotypes_.words + w];
          sums[b] += Octets(lookup_16(kBitsSet, Bytes(column & low))) +
                     Octets(lookup_16(kBitsSet, Bytes((column & high) >> 4)));
        }
      }
      for (int b = 0; b < planes; ++b) {
        const Words pairs = (Words(sums[b]) & 0x00ff00ff) + (Words(sums[b]) >> 8 & 0x00ff00ff);
        counts[b] += Counts((pairs & 0xffff) + (pairs >> 16));
      }
    }
  }

  // Without missing calls, five of the nine counts are known.
  LSDBS_INLINE void count_group(int first, int group, bool complete, Counts* cells) const {
    const int start = group ? genotypes_.case_words : 0;
    const int stop = group ? genotypes_.words : genotypes_.case_words;
    Counts counts[kPlanes][kPlanes];
    for (int a = 0; a < kPlanes; ++a) {
      const uint32_t* row = genotypes_.planes + (int64_t{first} * kPlanes + a) * genotypes_.words;
      if (!complete) {
        count_plane<kPlanes>(row, start, stop, counts[a]);
      } else if (a == snps::kCalled) {
        for (int b = 0; b < kPlanes; ++b) counts[a][b] = column_totals_[group][b];
      } else {
        count_plane<2>(row, start, stop, counts[a]);
        counts[a][snps::kCalled] = Counts{} + totals(first, group)[a];
      }
    }
    snps::add_to_cells(counts, cells);
  }

  void test_row(int first, const int32_t* seconds, int count, bool complete) {
    Counts cases[kCells] = {}, samples[kCells], filled{}, all{}, ill{};
    count_group(first, 0, complete, cases);
    for (int k = 0; k < kCells; ++k) samples[k] = cases[k];
    count_group(first, 1, complete, samples);
    for (int k = 0; k < kCells; ++k) {
      filled |= (samples[k] > 0) & 1 << k, all += samples[k], ill += cases[k];
    }
    Real bounds[2] = {Real{} + snps::kNever, Real{} + snps::kNever};
    for (int half = 0; half < 2 && request_.screens; ++half) {
      const auto reals = [&](const Counts& counts) {
        return __builtin_convertvector(reinterpret_cast<const Half*>(&counts)[half], Real);
      };
      snps::Cells<Real> cells;
      for (int k = 0; k < kCells; ++k)
        cells.samples[k] = reals(samples[k]), cells.cases[k] = reals(cases[k]);
      bounds[half] = cells.bound();
    }
    snps::Tally& tally = *request_.tally;
    for (int n = 0; n < count; ++n) {
      if (first >= seconds[n]) continue;
      if (request_.least_distance && snps::is_near(request_, first, seconds[n])) {
        ++tally.near;
      } else if (!snps::has_test(*request_.geometry, filled[n], ill[n], all[n])) {
        ++tally.untestable;
      } else if (bounds[n / kReals][n % kReals] < request_.floor) {
        ++tally.tests;
      } else {
        snps::Table& table = tables_[waiting_];
        table.first = first, table.second = seconds[n];
        for (int k = 0; k < kCells; ++k)
          table.samples[k] = samples[k][n], table.cases[k] = cases[k][n];
        if (++waiting_ == kReals) test_waiting();
      }
    }
  }

  __attribute__((noinline)) void test_waiting() {
    snps::Finding findings[kReals];
    for (int n = waiting_; n < kReals; ++n) tables_[n] = tables_[0];
    if (request_.covariate_count) {
      RowFit<Real>(request_, tables_, halted_).test(findings);
    } else {
      snps::test_tables<Real>(*request_.geometry, tables_, findings);
    }
    snps::Tally& tally = *request_.tally;
    for (int n = 0; n < waiting_; ++n) {
      ++(findings[n].statistic < 0 ? tally.untestable : tally.tests);
      if (findings[n].statistic >= request_.floor)
        request_.findings[tally.findings++] = findings[n];
    }
    waiting_ = 0;
  }

  const snps::Request request_;
  const snps::Genotypes genotypes_;
  Words* const columns_;  // [plane][word]
  const bool* const halted_;
  Counts column_totals_[2][kPlanes];
  snps::Table tables_[kReals];
  int waiting_ = 0;
};

void test_tiles(const snps::Request& request, void* scratch, const bool* halted) {
  TileTester(request, scratch, halted).run();
}

constexpr SnpKernels kTable{test_tiles};

}  // namespace lsdbs::LSDBS_ISA

const lsdbs::SnpKernels lsdbs::SnpKernels::LSDBS_ISA = LSDBS_ISA::kTable;
