#include "read_aligner.hpp"

#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#include "../../simd/widening.hpp"

namespace lsdbs {
namespace {

using reads::Lane;
using reads::Pair;

// A vector of tracebacks that has to go in slabs takes as long as this many single ones.
constexpr int kReadVectorCost = 2;

// Returns the highest score that is sure. Above it, a sum may have wrapped or saturated.
int32_t limit_of(const ReadKernel& kernel, const reads::Scheme& scheme) {
  const bool holds_gaps = scheme.gap_open + 2 * scheme.gap_extend <= kernel.highest / 2;
  return holds_gaps ? kernel.highest - std::max(scheme.highest, 1) : -1;
}

struct Rung : ReadKernel {
  const reads::Scheme& scheme;
  int32_t limit() const { return limit_of(*this, scheme); }
};

int round_up(int64_t x, int step) { return (x + step - 1) / step * step; }

int64_t bytes_of(reads::Shape shape, int word_bytes) {
  return int64_t{shape.lines} * (shape.width + 1) * word_bytes;
}

// Calls `take` with each stretch of at most `most` lanes that `joins` lets stand with its first.
template <class Joins, class Take>
void in_batches(std::vector<Lane>& lanes, int most, Joins joins, Take take) {
  for (size_t first = 0, last = 0; first < lanes.size(); first = last) {
    while (last < lanes.size() && last - first < size_t(most) &&
           joins(*lanes[first].pair, *lanes[last].pair)) {
      ++last;
    }
    take(&lanes[first], int(last - first));
  }
}

}  // namespace

reads::Shape trace_shape(int rows, int columns, int64_t room) {
  const int width = round_up(columns, reads::kWidthStep);
  const int64_t spare = room / (width + 1) - reads::kSweepLines;
  rows = round_up(rows, reads::kTallestStrip);
  if (rows <= std::max<int64_t>(spare, reads::kTallestStrip)) {
    return {width, rows, 2, reads::kSweepLines + rows};
  }
  const int slab_rows = round_up(std::max<int64_t>(spare / 2, 1), reads::kTallestStrip);
  const int slabs = (rows + slab_rows - 1) / slab_rows;
  for (int levels = 1;; ++levels) {
    int radix = 2;
    while (std::pow(radix, levels) < slabs) ++radix;
    const int lines = slab_rows + 2 * (radix - 1) * levels;
    if (lines <= spare || radix == 2) return {width, slab_rows, radix, reads::kSweepLines + lines};
  }
}

template <class Run>
void ReadAligner::widen_lanes(std::vector<Lane> lanes, Run run) const {
  const std::array<Rung, 3> ladder{
      {{kernels_.bytes, scheme_}, {kernels_.shorts, scheme_}, {kernels_.ints, scheme_}}};
  widen(ladder, std::move(lanes), [](const Lane& lane) { return lane.pair->score; }, run);
}

Lane ReadAligner::lane_of(Pair& pair) const {
  return {&pair, reads_[pair.read].codes, reads_[pair.read].length, nullptr, nullptr};
}

void ReadAligner::find(Pair* pairs, int64_t count, const reads::Ban* bans) {
  std::vector<Lane> all(count);
  for (int64_t k = 0; k < count; ++k) pairs[k].score = 0, all[k] = lane_of(pairs[k]);
  const auto same_reference = [](const Pair& a, const Pair& b) {
    return a.reference == b.reference;
  };
  widen_lanes(std::move(all), [&](const ReadKernel& kernel, std::vector<Lane>& chosen) {
    in_batches(chosen, kernel.lanes, same_reference,
               [&](const Lane* lanes, int n) { find_together(kernel, lanes, n, bans); });
  });
}

void ReadAligner::find_together(const ReadKernel& kernel, const Lane* lanes, int count,
                                const reads::Ban* bans) {
  int columns = 0;
  for (int k = 0; k < count; ++k) columns = std::max(columns, lanes[k].read_length);
  const reads::Shape shape{round_up(columns, reads::kWidthStep), 0, 0, reads::kSweepLines};
  if (kernel.lanes > 1 && bytes_of(shape, kernel.word_bytes) > room_) {
    for (int k = 0; k < count; ++k) {
      lanes[k].pair->score = kernel.highest;  // an overflow, until the widest lanes are reached
      if (kernel.highest == INT32_MAX) find_together(kernels_.scalar, lanes + k, 1, bans);
    }
    return;
  }
  const auto [reference, rows] = references_[lanes->pair->reference];
  run(kernel.find,
      {&scheme_, bans, reference, 0, rows, lanes, count, shape, nullptr, limit_of(kernel, scheme_),
       halted_},
      kernel.word_bytes);
}

void ReadAligner::trace(Pair* pairs, int64_t count, const reads::Ban* bans, reads::Hit* hits,
                        int64_t* starts, std::vector<uint32_t>& runs) {
  const auto place = [](const Lane& lane) {
    return std::tie(lane.pair->reference, lane.pair->bottom);
  };
  const auto by_place = [&](const Lane& a, const Lane& b) { return place(a) < place(b); };
  // On a long reference, lanes share a pass only while most of its rows are of use to each.
  const auto overlap = [](const Pair& a, const Pair& b) {
    return a.reference == b.reference && b.bottom - a.bottom <= a.bottom - a.top;
  };
  std::vector<Lane> all;
  for (int64_t k = 0; k < count; ++k) {
    if (pairs[k].score > 0) all.emplace_back(lane_of(pairs[k])).hit = hits + k;
  }
  widen_lanes(std::move(all), [&](const ReadKernel& kernel, std::vector<Lane>& chosen) {
    if (!std::is_sorted(chosen.begin(), chosen.end(), by_place)) {
      std::sort(chosen.begin(), chosen.end(), by_place);
    }
    in_batches(chosen, kernel.lanes, overlap, [&](Lane* lanes, int n) {
      const auto room_of = [](const Lane& l) { return 2 * (l.pair->right - l.pair->left) + 1; };
      int64_t size = 0;
      for (int k = 0; k < n; ++k) size += room_of(lanes[k]);
      uint32_t* next = lane_runs_.reserve(size);
      for (int k = 0; k < n; ++k) lanes[k].runs = std::exchange(next, next + room_of(lanes[k]));
      trace_together(kernel, lanes, n, bans);
      for (const Lane* lane = lanes; lane < lanes + n; ++lane) {
        starts[lane->hit - hits] = runs.size();
        runs.insert(runs.end(), std::make_reverse_iterator(lane->runs + lane->hit->runs),
                    std::make_reverse_iterator(lane->runs));
      }
    });
  });
}

void ReadAligner::trace_together(const ReadKernel& kernel, Lane* lanes, int count,
                                 const reads::Ban* bans) {
  int top = INT32_MAX, bottom = 0, columns = 0;
  for (int k = 0; k < count; ++k) {
    const Pair& pair = *lanes[k].pair;
    top = std::min(top, pair.top), bottom = std::max(bottom, pair.bottom);
    columns = std::max(columns, pair.right - pair.left);
  }
  const reads::Shape shape = trace_shape(bottom - top, columns, room_ / kernel.word_bytes);
  const bool wasteful = shape.slab_rows < bottom - top && count <= kReadVectorCost;
  if (kernel.lanes > 1 && (wasteful || bytes_of(shape, kernel.word_bytes) > room_)) {
    for (int k = 0; k < count; ++k) trace_together(kernels_.scalar, lanes + k, 1, bans);
    return;
  }
  const uint8_t* reference = references_[lanes->pair->reference].codes;
  run(kernel.trace,
      {&scheme_, bans, reference, top, bottom, lanes, count, shape, nullptr, 0, halted_},
      kernel.word_bytes);
}

void ReadAligner::run(void (*kernel)(const reads::Pass&), reads::Pass pass, int word_bytes) {
  pass.scratch = scratch_.reserve(bytes_of(pass.shape, word_bytes));
  kernel(pass);
  stop_if_halted(halted_);
}

}  // namespace lsdbs
