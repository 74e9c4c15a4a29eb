// Drives the kernels of one lane type: passes, scratch memory, and the choice of batch or pair.
#pragma once

#include <optional>
#include <vector>

#include "../../simd/buffer.hpp"
#include "folding.hpp"
#include "problem.hpp"
#include "striped_query.hpp"

namespace lsdbs {

template <class T>
class Scorer {
 public:
  explicit Scorer(const Problem& problem)
      : problem_(problem), kernels_(problem.kernels<T>()), striped_(problem) {}

  int64_t limit() const { return problem_.usable_limit<T>(); }
  int lanes() const { return kernels_.lanes; }

  // Takes up to a vector of subjects, longest first. Counts those at the front that are scored
  // sooner as single pairs than by leaving lanes idle. The queries have `rows` rows in all.
  int count_unbatched(const int64_t* subjects, int count, int queries, int64_t rows,
                      int stage) const {
    using namespace tuning;
    const double batch_column = double(rows) * kStages[stage].row_cost + kBatchColumnCost;
    const double pair_column =
        double(rows) / lanes() * kPairSegmentCost + double(queries) * kPairColumnCost;
    double pairs = 0, least = std::numeric_limits<double>::infinity();
    int unbatched = 0;
    for (int k = 0; k <= count; ++k) {
      const int length = k < count ? problem_.subjects[subjects[k]].length : 0;
      if (const double cost = pairs + length * batch_column; cost < least)
        least = cost, unbatched = k;
      pairs += length * pair_column;
    }
    return unbatched;
  }

  // Calls settle(score) for each of the subjects in turn. They are longest first.
  template <class Settle>
  void score_each(int query, const std::vector<int64_t>& subjects, Settle settle) {
    for (size_t next = 0; next < subjects.size();) {
      const int64_t* group = &subjects[next];
      const int count = std::min<size_t>(lanes(), subjects.size() - next);
      if (count_unbatched(group, count, 1, problem_.queries[query].length, 0) > 0) {
        settle(score_pair(query, group[0]));
        ++next;
      } else {
        load_batch(group, count);
        const T* scores = score_batch({query}, 0);
        for (int k = 0; k < count; ++k) settle(scores[k]);
        next += count;
      }
    }
  }

  // Makes up to a vector of subjects, longest first, the batch that `score_batch` works on.
  void load_batch(const int64_t* subjects, int count) {
    Sequence sequences[kMostLanes];
    for (int k = 0; k < count; ++k) sequences[k] = problem_.subjects[subjects[k]];
    columns_ = sequences[0].length;
    kernels_.transpose(sequences, count, columns_, batch_.reserve(batch_size()));
    has_variants_ = false;
  }

  // Makes envelopes of the batch's subjects, which only a sieve can score.
  void load_variants(const Sequence* variants, int count) {
    kernels_.transpose(variants, count, columns_, variants_.reserve(batch_size()));
    has_variants_ = true;
  }

  // Returns a vector of scores for each of the queries. Their rows are laid end to end and cut into
  // passes, so that short queries share the cost of a profile and long ones stay in the cache.
  const T* score_batch(const std::vector<int>& queries, int stage) {
    const size_t size = queries.size() * lanes();
    T *const best = best_.zeroed(2 * size), *const last = best + size;
    const int pass_rows = tuning::kPassBytes / (2 * lanes() * sizeof(T));
    const Folding* const folded = queries.empty() ? nullptr : folding(stage);
    int rows = 0;
    uint32_t letters = 0;
    for (size_t k = 0; k < queries.size(); ++k) {
      const Sequence query = problem_.queries[queries[k]];
      for (int done = 0; done < query.length;) {
        const int length = std::min(query.length - done, pass_rows - rows);
        const bool continues = done + length < query.length;
        pieces_.push_back(
            {{query.codes + done, length},
             folded ? folded->rows(queries[k], done) : problem_.positions(queries[k], done),
             done > 0,
             continues,
             best + k * lanes(),
             last + k * lanes()});
        letters |= folded ? (1u << kFolds) - 1 : letters_of(queries[k]);
        done += length, rows += length;
        if (rows == pass_rows || (!continues && k + 1 == queries.size())) {
          run_pass(folded ? folded->scoring() : problem_.scoring, rows, letters, stage);
          rows = 0, letters = 0;
        }
      }
    }
    for (size_t k = 0; k < size && problem_.scoring.global; ++k)
      best[k] = outcome(best[k], last[k]);
    return best;
  }

 private:
  // Returns the codes that occur in a query, as bits.
  uint32_t letters_of(int query) {
    letters_.resize(problem_.queries.count);
    if (uint32_t& letters = letters_[query]; !letters) {
      const auto [codes, length] = problem_.queries[query];
      for (int i = 0; i < length; ++i) letters |= 1u << codes[i];
    }
    return letters_[query];
  }

  const Folding* folding(int stage) {
    if (stage == 0 || !problem_.has_positions()) return nullptr;
    return folding_ ? &*folding_ : &folding_.emplace(problem_);
  }

  // Returns the score, or else a number above the limit.
  int64_t outcome(int64_t best, int64_t last) const {
    return problem_.scoring.global && best <= problem_.limit<T>() ? last : best;
  }

  int64_t score_pair(int query, int64_t subject) {
    striped_.load(query);
    T* h = rows_.reserve(striped_.column_size());
    T* f = boundary_.reserve(striped_.rows_size());
    striped_.start(h, f);
    const Sequence columns = problem_.subjects[subject];
    const int64_t limit = problem_.limit<T>();
    const int step = 1 + tuning::kPairPassCells / striped_.rows_size();
    int64_t best = 0;
    for (int done = 0, count; done < columns.length && best <= limit; done += count) {
      count = std::min(columns.length - done, step);
      best = std::max(best, striped_.sweep(columns, done, count, h, false, f, limit + 1).best);
    }
    return outcome(best, striped_.h(h, problem_.queries[query].length - 1));
  }

  size_t batch_size() const { return (size_t(columns_) + kTileColumns) * lanes(); }

  void run_pass(const Scoring& scoring, int rows, uint32_t letters, int stage) {
    problem_.stop_if_halted();
    kernels_.sweep_batch[problem_.has_positions()][stage](
        {&scoring, pieces_.data(), int(pieces_.size()), rows, letters, batch_.data(),
         has_variants_ ? variants_.data() : nullptr, columns_, rows_.reserve(2 * rows * lanes()),
         boundary_.reserve(2 * batch_size())});
    pieces_.clear();
  }

  const Problem& problem_;
  const Kernels<T>& kernels_;
  std::vector<uint32_t> letters_;
  std::optional<Folding> folding_;
  StripedQuery<T> striped_;
  std::vector<Piece<T>> pieces_;
  Buffer<T> batch_, variants_, rows_, boundary_, best_;
  bool has_variants_ = false;
  int columns_ = 0;
};

}  // namespace lsdbs
