#include "scanner.hpp"

#include <utility>

namespace lsdbs {
namespace {

int top_level(const Problem& problem, bool sieve) {
  int level = sieve ? kLevels - 1 : 0;
  while (level > kNoBytes && !problem.fits<int8_t>(level)) --level;
  return level;
}

}  // namespace

Scanner::Scanner(const Problem& problem, bool sieve)
    : problem_(problem),
      scorers_(problem_, problem_, problem_),
      top_level_(top_level(problem, sieve)),
      choices_(problem.queries.count),
      for_8_bits_(problem.queries.count),
      for_16_bits_(problem.queries.count) {}

std::vector<Candidate> Scanner::scan(const Floors& floors) {
  floors_ = floors;
  const auto longer = [&](int64_t a, int64_t b) {
    return problem_.subjects[a].length > problem_.subjects[b].length;
  };
  const auto longest_first = [&](Subjects& subjects) {
    if (!std::is_sorted(subjects.begin(), subjects.end(), longer)) {
      std::stable_sort(subjects.begin(), subjects.end(), longer);
    }
  };
  Subjects all;
  for (int64_t subject = floors.first; subject < floors.last; ++subject) {
    if (floors.classes[subject - floors.first] != Floors::kSkipped) all.push_back(subject);
  }
  longest_first(all);

  const size_t lanes = problem_.kernels<int8_t>().lanes;
  for (size_t k = 0; k < all.size(); k += lanes) {
    first_pass(&all[k], std::min(lanes, all.size() - k));
  }
  for (int query = 0; query < problem_.queries.count; ++query) {
    Subjects wider = std::exchange(for_16_bits_[query], {});
    const Subjects overflowed = finish<int8_t>(query, std::exchange(for_8_bits_[query], {}));
    wider.insert(wider.end(), overflowed.begin(), overflowed.end());
    longest_first(wider);
    finish<int32_t>(query, finish<int16_t>(query, wider));
  }
  return std::exchange(found_, {});
}

// Scans up to a vector of subjects in 8 bits, each query at the level that suits it.
void Scanner::first_pass(const int64_t* subjects, int count) {
  auto& scorer = std::get<Scorer<int8_t>>(scorers_);
  int64_t residues = 0, rows = 0;
  for (int k = 0; k < count; ++k) residues += problem_.subjects[subjects[k]].length;

  std::vector<int> queries, by_level[kLevels];
  for (int query = 0; query < problem_.queries.count; ++query) {
    const bool has_floor = floors_.of(query, subjects[0]) > 1;
    const int level = choices_[query].best_up_to(has_floor ? top_level_ : std::min(top_level_, 0));
    if (level == kNoBytes) {
      for_16_bits_[query].insert(for_16_bits_[query].end(), subjects, subjects + count);
      choices_[query].record(level, residues, 0);
    } else {
      by_level[level].push_back(query), queries.push_back(query);
      rows += problem_.queries[query].length;
    }
  }
  const auto fewer = [](const auto& a, const auto& b) { return a.size() < b.size(); };
  const int usual_level = std::max_element(by_level, by_level + kLevels, fewer) - by_level;
  const int loners = scorer.count_loners(subjects, count, queries.size(), rows, usual_level);
  for (const int query : queries) {
    for_8_bits_[query].insert(for_8_bits_[query].end(), subjects, subjects + loners);
  }
  subjects += loners, count -= loners;
  if (count == 0) return;

  scorer.load_batch(subjects, count);
  for (int level = 0; level < kLevels; ++level) {
    const int8_t* scores = scorer.score_batch(by_level[level], level);
    for (const int query : by_level[level]) {
      sort_out(query, level, subjects, count, scores);
      scores += scorer.lanes();
    }
  }
}

// Drops the subjects that fall short, reports those that are settled, and queues the others.
void Scanner::sort_out(int query, int level, const int64_t* subjects, int count,
                       const int8_t* scores) {
  const int limit = problem_.limit<int8_t>();
  int64_t residues = 0, passed = 0;
  for (int k = 0; k < count; ++k) {
    const int64_t subject = subjects[k];
    const int length = problem_.subjects[subject].length;
    residues += length;
    if (scores[k] <= limit && scores[k] < floors_.of(query, subject)) continue;
    if (level > 0 || scores[k] > limit) {
      (level > 0 ? for_8_bits_ : for_16_bits_)[query].push_back(subject);
      passed += length;
    } else {
      found_.push_back({subject, query, scores[k]});
    }
  }
  choices_[query].record(level, residues, passed);
  cells_[level] += residues * problem_.queries[query].length;
}

// Scores the subjects exactly in lanes of type T, and returns those that overflow.
template <class T>
Scanner::Subjects Scanner::finish(int query, const Subjects& subjects) {
  const int rows = problem_.queries[query].length;
  Subjects overflowed;
  std::get<Scorer<T>>(scorers_).score_each(query, subjects, [&](int64_t subject, int score) {
    cells_[kLevels] += int64_t{rows} * problem_.subjects[subject].length;
    if (score > problem_.limit<T>()) {
      overflowed.push_back(subject);
    } else if (score >= floors_.of(query, subject)) {
      found_.push_back({subject, query, score});
    }
  });
  return overflowed;
}

}  // namespace lsdbs
