// A query laid out for the pair kernel.
#pragma once

#include "../../simd/buffer.hpp"
#include "problem.hpp"

namespace lsdbs {

template <class T>
class StripedQuery {
 public:
  explicit StripedQuery(const Problem& problem)
      : problem_(problem), lanes_(problem.kernels<T>().lanes) {}

  // Builds the query's profile, unless it is the one already held.
  void load(int query) {
    if (query == query_) return;
    query_ = query;
    const Sequence rows = problem_.queries[query];
    segments_ = (rows.length + lanes_ - 1) / lanes_;
    const int scale = sizeof(T) > 1 ? problem_.scoring.scale : 1;
    T* profile = profile_.zeroed(kEnd * rows_size());
    for (int i = 0; i < rows.length; ++i) {
      const int8_t* scores = problem_.scores(query, i);
      T* slot = profile + i % segments_ * lanes_ + i / segments_;
      for (int letter = 0; letter < kEnd; ++letter)
        slot[letter * rows_size()] = scores[letter] * scale + problem_.scoring.bonus;
      if (scale > 1) --slot[rows.codes[i] * rows_size()];
    }
  }

  // How many values the gap states of a column take, and how many its H does.
  size_t rows_size() const { return size_t(segments_) * lanes_; }
  size_t column_size() const { return rows_size() + lanes_; }

  // Makes `h` and `f` those of column 0.
  void start(T* h, T* f) const {
    std::fill_n(std::fill_n(h, rows_size(), problem_.scoring.edge), lanes_, 0);
    std::fill_n(f, rows_size(), 0);
  }

  // Goes on from column `done` of the subject. See PairPass.
  PairOutcome sweep(Sequence subject, int done, int count, T* h, bool keep, T* f,
                    int64_t stop_at) const {
    problem_.stop_if_halted();
    const Sequence columns{subject.codes + done, count};
    return problem_.kernels<T>().sweep_pair({&problem_.scoring, profile_.data(), segments_, columns,
                                             h, problem_.on_edge(0, done), keep, f, stop_at});
  }

  // H in a row of a stored column.
  int64_t h(const T* column, int row) const {
    const int lane = row / segments_, segment = row % segments_;
    const int64_t entering = column[rows_size() + lane];
    return std::max<int64_t>(column[segment * lanes_ + lane],
                             entering - int64_t{segment} * problem_.scoring.gap_extend);
  }

 private:
  const Problem& problem_;
  const int lanes_;
  int query_ = -1, segments_ = 0;
  Buffer<T> profile_;
};

}  // namespace lsdbs
