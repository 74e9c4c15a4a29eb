#include "tracer.hpp"

#include <stdexcept>
#include <vector>

#include "../../simd/widening.hpp"

namespace lsdbs {
namespace {

constexpr char kLetters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ*";

// The matrix of one pair, of which only a slab of columns exists at a time. Checkpoints on the way
// let an earlier slab be computed again, so that memory is O(rows * log(columns)).
// Rows and columns count from 1. The matrix ends with the first column that reaches `stop_at`.
template <class T>
class Matrix {
 public:
  Matrix(Tracer::Workspace<T>& workspace, const Problem& problem, Sequence subject, int64_t stop_at)
      : problem_(problem),
        query_(workspace.query),
        subject_(subject),
        stop_at_(stop_at),
        size_(query_.column_size()),
        slab_columns_(
            std::max<int>(tuning::kLeastSlabColumns, tuning::kSlabBytes / (size_ * sizeof(T)))),
        slab_(workspace.slab.reserve((slab_columns_ + 1) * size_)),
        f_(workspace.f.reserve(query_.rows_size())) {
    checkpoints_.push_back({0, std::vector<T>(size_), std::vector<T>(query_.rows_size())});
    query_.start(checkpoints_[0].h.data(), checkpoints_[0].f.data());
    fill_to(subject.length);
  }

  int last_column() const { return last_; }

  // Columns must be visited from the last to the first, but may go back and forth by one.
  int64_t h(int row, int column) {
    if (row == 0 || column == 0) return problem_.on_edge(row, column);
    if (column < first_) fill_to(column + 1);
    return query_.h(slab_ + (column - first_) * size_, row - 1);
  }

 private:
  struct Checkpoint {
    int column;
    std::vector<T> h, f;
  };

  // Computes from the nearest checkpoint until the slab ends with `column`, or with the matrix.
  void fill_to(int column) {
    while (checkpoints_.back().column >= column) checkpoints_.pop_back();
    const Checkpoint& start = checkpoints_.back();
    std::copy(start.h.begin(), start.h.end(), slab_);
    std::copy(start.f.begin(), start.f.end(), f_);
    first_ = start.column;
    const int slabs_apart = 1 + (column - first_) / slab_columns_ / tuning::kCheckpoints;
    for (int slabs = 1;; ++slabs) {
      const int count = std::min(slab_columns_, column - first_);
      const PairOutcome outcome = query_.sweep(subject_, first_, count, slab_, true, f_, stop_at_);
      last_ = first_ + outcome.columns;
      if (outcome.best >= stop_at_ || last_ == column) return;
      std::copy_n(slab_ + slab_columns_ * size_, size_, slab_);
      first_ = last_;
      if (slabs % slabs_apart == 0) {
        checkpoints_.push_back({first_, {slab_, slab_ + size_}, {f_, f_ + query_.rows_size()}});
      }
    }
  }

  const Problem& problem_;
  const StripedQuery<T>& query_;
  const Sequence subject_;
  const int64_t stop_at_;
  const size_t size_;  // of a column
  const int slab_columns_;
  T* const slab_;  // the columns from first_ to last_
  T* const f_;
  int first_ = 0, last_ = 0;
  std::vector<Checkpoint> checkpoints_;
};

// Follows the scores back from the end. It needs only H: a gap is known by where it was opened.
// No H exceeds `highest`. The rows are appended backwards.
template <class T>
Alignment walk_back(Matrix<T> matrix, const Problem& problem, int query, Sequence subject,
                    int64_t score, int64_t highest, std::string& query_row,
                    std::string& subject_row) {
  const Scoring& scoring = problem.scoring;
  const Sequence rows = problem.queries[query];
  int i = scoring.global ? rows.length : 1, j = matrix.last_column();
  while (i <= rows.length && matrix.h(i, j) != score) ++i;
  if (i > rows.length) throw std::invalid_argument("a pair does not have its score");
  Alignment alignment{};
  alignment.query_end = i, alignment.subject_end = j;

  const auto before_gap = [&](int64_t h, int length) {
    return h + scoring.gap_open + int64_t{length} * scoring.gap_extend;
  };
  const auto go_up = [&](int length) {
    for (int k = 0; k < length; ++k) query_row += kLetters[rows.codes[--i]], subject_row += '-';
    alignment.gaps += length;
  };
  const auto go_left = [&](int length) {
    for (int k = 0; k < length; ++k) query_row += '-', subject_row += kLetters[subject.codes[--j]];
    alignment.gaps += length;
  };
  for (int64_t h = score; scoring.global ? i > 0 && j > 0 : h > 0;) {
    const uint8_t a = rows.codes[i - 1], b = subject.codes[j - 1];
    const int64_t diagonal = matrix.h(i - 1, j - 1);
    if (diagonal + problem.scores(query, i - 1)[b] + scoring.bonus == h) {
      query_row += kLetters[a], subject_row += kLetters[b];
      alignment.identities += a == b;
      alignment.positives += scoring.matrix[a][b] > 0;
      h = diagonal, --i, --j;
      continue;
    }
    int length = 1;
    const auto may_open = [&] { return length <= i && before_gap(h, length) <= highest; };
    while (may_open() && matrix.h(i - length, j) != before_gap(h, length)) ++length;
    if (may_open()) {
      go_up(length);
    } else {
      for (length = 1; matrix.h(i, j - length) != before_gap(h, length);) ++length;
      go_left(length);
    }
    h = before_gap(h, length);
  }
  if (scoring.global) go_up(i), go_left(j);
  alignment.query_start = i + 1, alignment.subject_start = j + 1;
  return alignment;
}

}  // namespace

Alignment Tracer::trace(int query, int64_t subject, int64_t score, std::string& query_row,
                        std::string& subject_row) {
  const bool global = problem_.scoring.global;
  if (score == 0 && !global) return {};
  score += problem_.offset(query, subject);
  // Two gaps lead from any cell to the end, so no cell is higher than this.
  const int64_t highest = score + 2 * problem_.scoring.edge;
  const size_t start = query_row.size();
  const Sequence columns = problem_.subjects[subject];
  Alignment alignment{};
  with_narrowest(workspaces_, highest, [&](auto& workspace) {
    workspace.query.load(query);
    alignment = walk_back(Matrix(workspace, problem_, columns, highest + global), problem_, query,
                          columns, score, highest, query_row, subject_row);
  });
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
