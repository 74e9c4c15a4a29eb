#include "tracer.hpp"

#include <stdexcept>
#include <vector>

namespace lsdbs {
namespace {

constexpr char kLetters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ*";

// The matrix of one pair, of which only a slab of columns exists at a time. Checkpoints on the way
// let an earlier slab be computed again, so that memory is O(rows * log(columns)).
// Rows and columns count from 1; row 0 and column 0 are zero.
template <class T>
class Matrix {
 public:
  Matrix(Tracer::Workspace<T>& workspace, Sequence subject, int score)
      : query_(workspace.query),
        subject_(subject),
        score_(score),
        size_(query_.column_size()),
        slab_columns_(
            std::max<int>(tuning::kLeastSlabColumns, tuning::kSlabBytes / (size_ * sizeof(T)))),
        slab_(workspace.slab.reserve((slab_columns_ + 1) * size_)),
        f_(workspace.f.reserve(query_.rows_size())) {
    checkpoints_.push_back({0, std::vector<T>(size_), std::vector<T>(query_.rows_size())});
    if (!fill_to(subject.length)) throw std::invalid_argument("a pair does not reach its score");
  }

  int last_column() const { return last_; }

  // Columns must be visited from the last to the first, but may go back and forth by one.
  int h(int row, int column) {
    if (row == 0 || column == 0) return 0;
    if (column < first_) fill_to(column + 1);
    return query_.h(slab_ + (column - first_) * size_, row - 1);
  }

 private:
  struct Checkpoint {
    int column;
    std::vector<T> h, f;
  };

  // Computes from the nearest checkpoint until the slab ends with `column`, or with the first
  // column that reaches the score. Returns whether it was the latter.
  bool fill_to(int column) {
    while (checkpoints_.back().column >= column) checkpoints_.pop_back();
    const Checkpoint& start = checkpoints_.back();
    std::copy(start.h.begin(), start.h.end(), slab_);
    std::copy(start.f.begin(), start.f.end(), f_);
    first_ = start.column;
    const int slabs_apart = 1 + (column - first_) / slab_columns_ / tuning::kCheckpoints;
    for (int slabs = 1;; ++slabs) {
      const Sequence columns{subject_.codes + first_, std::min(slab_columns_, column - first_)};
      const PairOutcome outcome = query_.sweep(columns, slab_, true, f_, score_);
      last_ = first_ + outcome.columns;
      if (outcome.best >= score_ || last_ == column) return outcome.best == score_;
      std::copy_n(slab_ + slab_columns_ * size_, size_, slab_);
      first_ = last_;
      if (slabs % slabs_apart == 0) {
        checkpoints_.push_back({first_, {slab_, slab_ + size_}, {f_, f_ + query_.rows_size()}});
      }
    }
  }

  const StripedQuery<T>& query_;
  const Sequence subject_;
  const int score_;
  const size_t size_;  // of a column
  const int slab_columns_;
  T* const slab_;  // the columns from first_ to last_
  T* const f_;
  int first_ = 0, last_ = 0;
  std::vector<Checkpoint> checkpoints_;
};

// Follows the scores back from the end. It needs only H: a gap is known by where it was opened.
template <class T>
Alignment walk_back(Matrix<T> matrix, const Scoring& scoring, Sequence query, Sequence subject,
                    int score, std::string& query_row, std::string& subject_row) {
  int i = 1, j = matrix.last_column();
  while (matrix.h(i, j) != score) ++i;
  Alignment alignment{};
  alignment.query_end = i, alignment.subject_end = j;

  const auto before_gap = [&](int h, int length) {
    return h + scoring.gap_open + int64_t{length} * scoring.gap_extend;
  };
  for (int h = score; h > 0;) {
    const uint8_t a = query.codes[i - 1], b = subject.codes[j - 1];
    if (const int diagonal = matrix.h(i - 1, j - 1); diagonal + scoring.matrix[a][b] == h) {
      query_row += kLetters[a], subject_row += kLetters[b];
      alignment.identities += a == b;
      alignment.positives += scoring.matrix[a][b] > 0;
      h = diagonal, --i, --j;
      continue;
    }
    int length = 1;
    const auto may_open = [&] { return length < i && before_gap(h, length) <= score; };
    while (may_open() && matrix.h(i - length, j) != before_gap(h, length)) ++length;
    if (may_open()) {
      for (int k = 0; k < length; ++k) query_row += kLetters[query.codes[--i]], subject_row += '-';
    } else {
      for (length = 1; matrix.h(i, j - length) != before_gap(h, length);) ++length;
      for (int k = 0; k < length; ++k)
        query_row += '-', subject_row += kLetters[subject.codes[--j]];
    }
    alignment.gaps += length;
    h = before_gap(h, length);
  }
  alignment.query_start = i + 1, alignment.subject_start = j + 1;
  return alignment;
}

}  // namespace

Alignment Tracer::trace(int query, int64_t subject, int score, std::string& query_row,
                        std::string& subject_row) {
  const size_t start = query_row.size();
  const auto trace_in = [&](auto& workspace) {
    workspace.query.load(query);
    const Sequence columns = problem_.subjects[subject];
    return walk_back(Matrix(workspace, columns, score), problem_.scoring, problem_.queries[query],
                     columns, score, query_row, subject_row);
  };
  auto& [bytes, shorts, ints] = workspaces_;
  Alignment alignment = problem_.fits<int8_t>() && score <= problem_.limit<int8_t>()
                            ? trace_in(bytes)
                        : score <= problem_.limit<int16_t>() ? trace_in(shorts)
                                                             : trace_in(ints);
  alignment.length = query_row.size() - start;
  for (std::string* row : {&query_row, &subject_row}) {
    std::reverse(row->begin() + start, row->end());
    for (size_t k = start + 1; k < row->size(); ++k) {
      alignment.gap_runs += (*row)[k] == '-' && (*row)[k - 1] != '-';
    }
  }
  return alignment;
}

}  // namespace lsdbs
