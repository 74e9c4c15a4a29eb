#include "ladder.hpp"

#include "../../simd/widening.hpp"

namespace lsdbs {

void Ladder::score(int query, std::vector<Pending>& pending) {
  std::vector<Pending*> order;
  for (Pending& each : pending) order.push_back(&each);
  problem.sort_longest_first(order, [](const Pending* each) { return each->subject; });
  const auto score_of = [](const Pending* each) { return each->score; };
  widen(rungs, std::move(order), score_of, [&](auto& scorer, const auto& chosen) {
    std::vector<int64_t> subjects;
    for (const Pending* each : chosen) subjects.push_back(each->subject);
    auto next = chosen.begin();
    scorer.score_each(query, subjects, [&](int64_t score) { (*next++)->score = score; });
  });
}

void Ladder::score_pairs(const int64_t* queries, const int64_t* subjects, int64_t count,
                         int64_t* scores) {
  for (int64_t next = 0; next < count;) {
    const int query = queries[next];
    std::vector<Pending> pending;  // listed pairs are mostly hits, which would overflow 8 bits
    while (next < count && queries[next] == query) pending.push_back({subjects[next++], INT8_MAX});
    score(query, pending);
    for (const auto [subject, found] : pending) *scores++ = found - problem.offset(query, subject);
  }
}

}  // namespace lsdbs
