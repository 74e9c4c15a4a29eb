#include "packed_scores.hpp"

#include <vector>

#include "../../simd/widening.hpp"
#include "ladder.hpp"

namespace lsdbs {
namespace {

class Table {
 public:
  Table(const Problem& problem, const int64_t* starts, const int64_t* stops, int64_t* scores)
      : problem_(problem), starts_(starts), stops_(stops), ladder_(problem) {
    for (int query = 0; query < problem.queries.count; ++query) {
      rows_.push_back(scores);
      scores += stops[query] - starts[query];
      first_ = std::min(first_, starts[query]), last_ = std::max(last_, stops[query]);
    }
    left_.resize(rows_.size());
  }

  void fill() {
    const int64_t expected = sample_fits_16_bits() ? INT8_MAX : INT16_MAX;
    with_narrowest(ladder_.rungs, expected, [&](auto& scorer) { first_pass(scorer); });
    for (int query = 0; query < problem_.queries.count; ++query) {
      ladder_.score(query, left_[query]);
      for (const auto [subject, score] : left_[query]) cell(query, subject) = score;
    }
  }

 private:
  using Subjects = std::vector<int64_t>;

  bool longer(int64_t a, int64_t b) const {
    return problem_.subjects[a].length > problem_.subjects[b].length;
  }

  // Returns up to a vector of subjects from `first` on, as long as they are longest first.
  template <class T>
  Subjects batch_at(int64_t first, int64_t last) const {
    Subjects batch{first};
    last = std::min(last, first + problem_.kernels<T>().lanes);
    for (int64_t s = first + 1; s < last && !longer(s, s - 1); ++s) batch.push_back(s);
    return batch;
  }

  bool sample_fits_16_bits() {
    const int query = problem_.queries.count / 2;
    if (!problem_.fits<int16_t>() || starts_[query] == stops_[query]) return false;
    const Subjects sample = batch_at<int16_t>((starts_[query] + stops_[query]) / 2, stops_[query]);
    auto& scorer = std::get<Scorer<int16_t>>(ladder_.rungs);
    int overflows = 0;
    scorer.score_each(query, sample, [&](int64_t score) { overflows += score > scorer.limit(); });
    return overflows <= tuning::kMostOverflows * sample.size();
  }

  // Each batch meets all its queries at once. Overflows and lone long subjects are left for later.
  template <class T>
  void first_pass(Scorer<T>& scorer) {
    const int64_t limit = scorer.limit();
    for (int64_t next = first_; next < last_;) {
      Subjects batch = batch_at<T>(next, last_);
      std::vector<int> queries;
      int64_t rows = 0;
      for (int query = 0; query < problem_.queries.count; ++query) {
        if (starts_[query] > batch.back() || stops_[query] <= next) continue;
        queries.push_back(query), rows += problem_.queries[query].length;
      }
      const int count = batch.size();
      if (scorer.count_unbatched(batch.data(), count, queries.size(), rows, 0) > 0) {
        for (const int query : queries) {
          if (wanted(query, next)) left_[query].push_back({next, INT16_MAX});
        }
        ++next;
        continue;
      }
      scorer.load_batch(batch.data(), count);
      const T* scores = scorer.score_batch(queries, 0);
      for (const int query : queries) {
        for (int k = 0; k < count; ++k) {
          if (!wanted(query, batch[k])) continue;
          cell(query, batch[k]) = scores[k];
          if (scores[k] > limit) left_[query].push_back({batch[k], scores[k]});
        }
        scores += scorer.lanes();
      }
      next += count;
    }
  }

  bool wanted(int query, int64_t subject) const {
    return starts_[query] <= subject && subject < stops_[query];
  }

  int64_t& cell(int query, int64_t subject) { return rows_[query][subject - starts_[query]]; }

  const Problem& problem_;
  const int64_t *const starts_, *const stops_;
  int64_t first_ = std::numeric_limits<int64_t>::max(), last_ = 0;  // of all the queries' subjects
  Ladder ladder_;
  std::vector<int64_t*> rows_;
  std::vector<std::vector<Pending>> left_;  // for each query
};

}  // namespace

void packed_scores(const Problem& problem, const int64_t* starts, const int64_t* stops,
                   int64_t* scores) {
  if (problem.queries.count > 0) Table(problem, starts, stops, scores).fill();
}

}  // namespace lsdbs
