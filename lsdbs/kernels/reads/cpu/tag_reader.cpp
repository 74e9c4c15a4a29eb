#include "tag_reader.hpp"

namespace lsdbs {
namespace {

// A cell is errors * kError, plus the rank of the primer's end: 0 as expected, then +1, -1, +2...
constexpr int32_t kError = 1 << 10, kFar = 1 << 28;

int32_t limit_of(int errors) { return (errors + 1) * kError - 1; }

}  // namespace

TagReader::Site TagReader::read(Sequence read, Sequence primer, int allowed, int end,
                                uint8_t* tag_errors) {
  std::fill_n(tag_errors, tags_.count, kTooMany);
  primer_.first = std::clamp(end - allowed, 0, read.length);
  primer_.cells.clear();
  for (int j = primer_.first; j <= std::min(end + allowed, read.length); ++j) {
    primer_.cells.push_back(j > end ? 2 * (j - end) - 1 : 2 * (end - j));
  }
  const int32_t best = prepend(primer_, primer, read, limit_of(allowed + tag_errors_));
  if (best > limit_of(allowed)) return {kTooMany, 0};

  const int errors = best / kError, rank = best % kError;
  const int32_t limit = limit_of(errors + tag_errors_);
  for (int64_t t = 0; t < tags_.count; ++t) {
    tag_ = primer_;
    const int32_t both = prepend(tag_, tags_[t], read, limit);
    if (both <= limit) tag_errors[t] = both / kError - errors;
  }
  return {errors, rank % 2 ? end + (rank + 1) / 2 : end - rank / 2};
}

int32_t TagReader::prepend(Row& row, Sequence pattern, Sequence read, int32_t limit) const {
  std::vector<int32_t>& cells = row.cells;
  const auto is_live = [&](int32_t cell) { return cell <= limit; };
  for (int i = pattern.length; i-- > 0 && !cells.empty();) {
    const bool* fits = fits_ + pattern.codes[i] * kCodes;
    const int more = std::min(row.first, 1 + limit / kError);
    cells.insert(cells.begin(), more, kFar), row.first -= more;
    int32_t diagonal = kFar, beside = kFar;
    for (int c = cells.size(); c-- > 0;) {
      const int j = row.first + c;
      const int32_t paired = diagonal + (j < read.length && fits[read.codes[j]] ? 0 : kError);
      diagonal = cells[c];
      cells[c] = beside = std::min(paired, std::min(diagonal, beside) + kError);
    }
    while (!cells.empty() && !is_live(cells.back())) cells.pop_back();
    const auto live = std::find_if(cells.begin(), cells.end(), is_live);
    row.first += live - cells.begin();
    cells.erase(cells.begin(), live);
  }
  return cells.empty() ? kFar : *std::min_element(cells.begin(), cells.end());
}

}  // namespace lsdbs
