#include "packed_scores.hpp"

#include <numeric>
#include <tuple>
#include <vector>

#include "scorer.hpp"

namespace lsdbs {
namespace {

class Table {
 public:
  Table(const Problem& problem, const int64_t* starts, const int64_t* stops, int64_t* scores)
      : problem_(problem), starts_(starts), stops_(stops), scorers_(problem, problem, problem) {
    for (int query = 0; query < problem.queries.count; ++query) {
      rows_.push_back(scores);
      scores += stops[query] - starts[query];
      first_ = std::min(first_, starts[query]), last_ = std::max(last_, stops[query]);
    }
    left_.resize(rows_.size());
  }

  void fill() {
    if (problem_.fits<int16_t>() && sample_fits_16_bits()) {
      first_pass<int16_t>();
    } else if (problem_.fits<int32_t>()) {
      first_pass<int32_t>();
    } else {
      first_pass<int64_t>();
    }
    for (int query = 0; query < problem_.queries.count; ++query) {
      if (problem_.fits<int32_t>()) finish<int32_t>(query);
      finish<int64_t>(query);
    }
  }

 private:
  using Subjects = std::vector<int64_t>;

  bool longer(int64_t a, int64_t b) const {
    return problem_.subjects[a].length > problem_.subjects[b].length;
  }

  // Up to a vector of subjects from `first` on, as long as they are longest first.
  template <class T>
  Subjects batch_at(int64_t first, int64_t last) const {
    Subjects batch{first};
    last = std::min(last, first + problem_.kernels<T>().lanes);
    for (int64_t s = first + 1; s < last && !longer(s, s - 1); ++s) batch.push_back(s);
    return batch;
  }

  bool sample_fits_16_bits() {
    const int query = problem_.queries.count / 2;
    if (starts_[query] == stops_[query]) return false;
    const Subjects sample = batch_at<int16_t>((starts_[query] + stops_[query]) / 2, stops_[query]);
    int overflows = 0;
    std::get<Scorer<int16_t>>(scorers_).score_each(query, sample, [&](int64_t, int64_t score) {
      overflows += score > problem_.limit<int16_t>();
    });
    return overflows <= tuning::kMostOverflows * sample.size();
  }

  // Each batch meets all its queries at once. Overflows and lone long subjects are left for later.
  template <class T>
  void first_pass() {
    auto& scorer = std::get<Scorer<T>>(scorers_);
    for (int64_t next = first_; next < last_;) {
      Subjects batch = batch_at<T>(next, last_);
      std::vector<int> queries;
      int64_t rows = 0;
      for (int query = 0; query < problem_.queries.count; ++query) {
        if (starts_[query] > batch.back() || stops_[query] <= next) continue;
        queries.push_back(query), rows += problem_.queries[query].length;
      }
      const int count = batch.size();
      if (scorer.count_loners(batch.data(), count, queries.size(), rows, 0) > 0) {
        for (const int query : queries) {
          if (wanted(query, next)) left_[query].push_back(next);
        }
        ++next;
        continue;
      }
      scorer.load_batch(batch.data(), count);
      const T* scores = scorer.score_batch(queries, 0);
      for (const int query : queries) {
        for (int k = 0; k < count; ++k) {
          if (wanted(query, batch[k])) settle<T>(query, batch[k], scores[k]);
        }
        scores += scorer.lanes();
      }
      next += count;
    }
  }

  template <class T>
  void finish(int query) {
    Subjects subjects;
    subjects.swap(left_[query]);
    std::sort(subjects.begin(), subjects.end(), [&](int64_t a, int64_t b) { return longer(a, b); });
    std::get<Scorer<T>>(scorers_).score_each(
        query, subjects, [&](int64_t subject, int64_t score) { settle<T>(query, subject, score); });
  }

  bool wanted(int query, int64_t subject) const {
    return starts_[query] <= subject && subject < stops_[query];
  }

  template <class T>
  void settle(int query, int64_t subject, int64_t score) {
    rows_[query][subject - starts_[query]] = score;
    if (score > problem_.limit<T>()) left_[query].push_back(subject);
  }

  const Problem& problem_;
  const int64_t *const starts_, *const stops_;
  int64_t first_ = std::numeric_limits<int64_t>::max(), last_ = 0;  // of all the queries' subjects
  std::tuple<Scorer<int16_t>, Scorer<int32_t>, Scorer<int64_t>> scorers_;
  std::vector<int64_t*> rows_;
  std::vector<Subjects> left_;  // for each query
};

}  // namespace

void packed_scores(const Problem& problem, const int64_t* starts, const int64_t* stops,
                   int64_t* scores) {
  if (problem.queries.count > 0) Table(problem, starts, stops, scores).fill();
}

}  // namespace lsdbs
