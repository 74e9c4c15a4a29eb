#include "neighbours.hpp"

#include <algorithm>
#include <limits>

namespace lsdbs {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Criteria this close are a tie. Without it, rounding would have every tied row scanned each time.
constexpr double kTie = 1e-12;

}  // namespace

NeighbourJoining::NeighbourJoining(double* distances, int leaves)
    : distances_(distances), leaves_(leaves), reaches_(leaves) {
  for (int i = 0; i < leaves; ++i) alive_.push_back(i), rows_.push_back({i});
  for (int i = 0; i < leaves; ++i) {
    for (int j = i + 1; j < leaves; ++j, ++distances) {
      rows_[i].sum += *distances, rows_[j].sum += *distances;
    }
  }
  update_reaches();
  for (int i = 0; i < leaves; ++i) scan(i);
}

Join NeighbourJoining::next() {
  const int a = best_row(), b = rows_[a].partner;
  const double between = distance(a, b);
  const double length = (between + (alive_.size() > 2 ? reaches_[a] - reaches_[b] : 0)) / 2;
  const Join join{{rows_[a].node, rows_[b].node}, {length, between - length}};

  // The new node takes row a.
  rows_[a] = {2 * int64_t{leaves_} - int64_t(alive_.size())};
  alive_.erase(std::lower_bound(alive_.begin(), alive_.end(), b));
  reaches_[b] = -kInfinity;
  for (const int k : alive_) {
    if (k == a) continue;
    double& to_new = distance(a, k);
    const double to_both = to_new + distance(b, k);
    to_new = (to_both - between) / 2;
    rows_[k].sum += to_new - to_both, rows_[a].sum += to_new;
  }
  reaches_[a] = kInfinity;  // it has no earlier bounds to keep
  update_reaches();
  for (const int k : alive_) {
    if (k >= a) break;
    rows_[k].bound = std::min(rows_[k].bound, distance(k, a) - reaches_[a] + drift_);
  }
  scan(a);
  return join;
}

double& NeighbourJoining::distance(int a, int b) const {
  const auto [i, j] = std::minmax(a, b);
  return distances_[(2 * int64_t{leaves_} - i - 1) * i / 2 + (j - i - 1)];
}

void NeighbourJoining::scan(int row) {
  double least = kInfinity;
  if (row + 1 < leaves_) {
    const double* to = &distance(row, row + 1);
    for (int j = row + 1; j < leaves_; ++j, ++to) {
      const double value = *to - reaches_[j];
      if (__builtin_expect(value < least, 0)) least = value, rows_[row].partner = j;
    }
  }
  rows_[row].bound = least + drift_;
  ++rows_scanned_;
}

// Scans the row with the lowest bound, and then only those that might still do better.
int NeighbourJoining::best_row() {
  const auto criterion = [&](int row) { return rows_[row].bound - reaches_[row]; };
  const auto lower = [&](int a, int b) { return criterion(a) < criterion(b); };
  int best = *std::min_element(alive_.begin(), alive_.end(), lower);
  scan(best);
  for (const int row : alive_) {
    if (criterion(row) >= criterion(best) - kTie) continue;
    scan(row);
    if (lower(row, best)) best = row;
  }
  return best;
}

void NeighbourJoining::update_reaches() {
  const double others = std::max<int>(alive_.size() - 2, 1);
  double growth = -kInfinity;
  for (const int k : alive_) {
    const double reach = rows_[k].sum / others;
    growth = std::max(growth, reach - reaches_[k]);
    reaches_[k] = reach;
  }
  if (alive_.size() > 1) drift_ += growth;
}

}  // namespace lsdbs
