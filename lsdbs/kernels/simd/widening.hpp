// Scores each item in the narrowest lanes that hold its result, and redoes wider what overflows.
//
// A *ladder* is a tuple or array of rungs, one for each type of lane, narrowest first. A rung's
// `limit()` is the highest score that is sure in its lanes, or -1 if they cannot be used at all.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <stdexcept>
#include <tuple>
#include <vector>

namespace lsdbs {

// Calls run(rung, items) with the items whose score_of(item) is within the rung's limit, in their
// order. So an item's score on entry chooses its first rung. If `run` raises the score above the
// limit, the item has overflowed, and goes on to the next rung that may hold it.
template <class Ladder, class Item, class ScoreOf, class Run>
void widen(Ladder& ladder, std::vector<Item> left, ScoreOf score_of, Run run) {
  const auto climb = [&](auto& rung) {
    const auto is_held = [&, limit = rung.limit()](const Item& x) { return score_of(x) <= limit; };
    std::vector<Item> chosen;
    std::copy_if(left.begin(), left.end(), std::back_inserter(chosen), is_held);
    if (!chosen.empty()) run(rung, chosen);
    left.erase(std::remove_if(left.begin(), left.end(), is_held), left.end());
  };
  std::apply([&](auto&... rungs) { (climb(rungs), ...); }, ladder);
  if (!left.empty()) throw std::overflow_error("a score is too high for the widest lanes");
}

// Calls use(rung) with the narrowest rung that holds a score which is known.
template <class Ladder, class Use>
void with_narrowest(Ladder& ladder, int64_t score, Use use) {
  const auto itself = [](int64_t x) { return x; };
  widen(ladder, std::vector{score}, itself, [&](auto& rung, const auto&) { use(rung); });
}

}  // namespace lsdbs
