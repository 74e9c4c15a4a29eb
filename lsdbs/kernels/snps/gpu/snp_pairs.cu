// Tests pairs of SNPs, with a pair for each thread at a time. A block takes a part of a tile, so
// that a few tiles fill the card.
//
// Layout: the planes are [plane][word][SNP] here. A warp's threads have the same first SNP and
//         neighbours for the second, so they read one word and one line of memory together.
#include "../../gpu/results.cuh"
#include "../interaction.hpp"

namespace lsdbs {

constexpr int kThreads = 128;
constexpr int kBlocks = 3;  // of a multiprocessor; left alone, ptxas spills to fit more

struct Shared {
  snps::Geometry geometry;
};

// __init__.py has the same layout.
struct Launch {
  Results<snps::Finding> results;  // in place of the request's own
  snps::Request request;
  int64_t snp_count, blocks, parts;  // the last are those of the largest tile
};

extern __shared__ Shared shared[];

LSDBS_INLINE void count(const Launch& launch, int start, int stop, const snps::Table& table,
                        int32_t* cells) {
  const snps::Genotypes& genotypes = launch.request.genotypes;
  const int64_t plane_size = genotypes.words * launch.snp_count;
  int32_t counts[snps::kPlanes][snps::kPlanes] = {};
  for (int w = start; w < stop; ++w) {
    const uint32_t* words = genotypes.planes + w * launch.snp_count;
    LSDBS_UNROLL
    for (int k = 0; k < snps::kPlanes * snps::kPlanes; ++k) {
      const int a = k / snps::kPlanes, b = k % snps::kPlanes;
      counts[a][b] +=
          __popc(words[a * plane_size + table.first] & words[b * plane_size + table.second]);
    }
  }
  snps::add_to_cells(counts, cells);
}

LSDBS_INLINE void test(const Launch& launch, snps::Table table, snps::Tally& tally) {
  const snps::Request& request = launch.request;
  const snps::Genotypes& genotypes = request.genotypes;
  count(launch, 0, genotypes.case_words, table, table.cases);
  count(launch, genotypes.case_words, genotypes.words, table, table.samples);
  snps::Cells<double> cells;
  int filled = 0, all = 0, ill = 0;
  LSDBS_UNROLL
  for (int k = 0; k < snps::kCells; ++k) {
    cells.cases[k] = table.cases[k], cells.samples[k] = table.samples[k] += table.cases[k];
    filled |= (table.samples[k] > 0) << k, all += table.samples[k], ill += table.cases[k];
  }
  if (!snps::has_test(shared->geometry, filled, ill, all)) {
    ++tally.untestable;
    return;
  }
  ++tally.tests;
  if (request.screens && cells.bound() < request.floor) return;
  snps::Finding finding;
  snps::test_tables<double>(shared->geometry, &table, &finding);
  if (finding.statistic < request.floor) return;
  launch.results.put(launch.results.claim(1), finding);
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocks) snp_pairs(const Launch launch) {
  const snps::Request& request = launch.request;
  for (unsigned i = threadIdx.x; i < sizeof(Shared); i += blockDim.x) {
    reinterpret_cast<char*>(shared)[i] = reinterpret_cast<const char*>(request.geometry)[i];
  }
  __syncthreads();
  snps::Tally tally{};
  for (int64_t t = blockIdx.x; t < request.tile_count * launch.parts; t += launch.blocks) {
    const snps::Tile tile = request.tiles[t / launch.parts];
    const int width = tile.column_stop - tile.column, k = t % launch.parts * kThreads + threadIdx.x;
    if (k >= (tile.row_stop - tile.row) * width) continue;
    const int first = request.list[tile.row + k / width];
    const int second = request.list[tile.column + k % width];
    if (first >= second) continue;
    if (request.least_distance && snps::is_near(request, first, second)) {
      ++tally.near;
    } else {
      test(launch, {first, second, {}, {}}, tally);
    }
  }
  atomicAdd(&request.tally->tests, tally.tests);
  if (tally.untestable) atomicAdd(&request.tally->untestable, tally.untestable);
  if (tally.near) atomicAdd(&request.tally->near, tally.near);
}

}  // namespace lsdbs
