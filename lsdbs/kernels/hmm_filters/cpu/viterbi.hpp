// An upper bound on HMMER's Viterbi filter, by Farrar's striped method.
//
// Range:    cells count from the first start. A match is never below kLowest, since it can always
//           be a start, and any other state is at most one transition below a match.
// Overflow: the answer is known before a cell nears the top.
#pragma once

#include "ungapped.hpp"

namespace lsdbs::LSDBS_ISA {

inline bool viterbi(const StripedModel& model, Sequence subject, int link_cost, int enough,
                    void* scratch) {
  using N = Lanes<int16_t>;
  using Word = N::Word;
  struct Node {
    Word match, insertion, deletion;
  };
  constexpr int16_t kLowest = -22000;
  const Word lowest = Word{} + kLowest;
  const auto shifted = [&](Word x) { return Word(shift_in<2>(Bytes(x), Bytes(lowest))); };
  const auto both = [](int x) { return Word{} + int16_t(x); };

  const int stripes = (model.nodes + N::count - 1) / N::count;
  const auto* const transitions = reinterpret_cast<const Word(*)[kTransitions]>(model.transitions);
  Node* const nodes = static_cast<Node*>(scratch);
  for (int q = 0; q < stripes; ++q) nodes[q] = {lowest, lowest, lowest};
  Word best = lowest, start{};
  Word notable = both(link_cost < enough ? link_cost + 1 : enough);
  Word useless = both(-model.reentry);  // a deletion that is no better leads nowhere
  for (int j = 0; j < subject.length; ++j) {
    const Word* const column =
        reinterpret_cast<const Word*>(model.matches) + subject.codes[j] * stripes;
    const Node& last = nodes[stripes - 1];
    Node diagonal{shifted(last.match), shifted(last.insertion), shifted(last.deletion)};
    Word deletion = lowest;
    for (int q = 0; q < stripes; ++q) {
      const Word* const t = transitions[q];
      const Word entering =
          N::max(N::max(N::add(start, t[kBM]), N::add(diagonal.match, t[kMM])),
                 N::max(N::add(diagonal.insertion, t[kIM]), N::add(diagonal.deletion, t[kDM])));
      const Word match = N::add(entering, column[q]);
      best = N::max(best, match);
      diagonal = nodes[q];
      const Word insertion =
          N::max(N::add(diagonal.match, t[kMI]), N::add(diagonal.insertion, t[kII]));
      nodes[q] = {match, insertion, deletion};
      deletion = N::max(N::add(match, t[kMD]), N::add(deletion, t[kDD]));
    }

    // The first stripe always takes the deletions of the lane before, and the others while it
    // helps.
    deletion = N::add(nodes[0].deletion = shifted(deletion), transitions[0][kDD]);
    for (int q = 1;; ++q) {
      if (q == stripes) q = 0, deletion = shifted(deletion);
      Word& held = nodes[q].deletion;
      if (!any(Bytes(deletion > N::max(held, useless)))) break;
      deletion = N::add(held = N::max(held, deletion), transitions[q][kDD]);
    }

    if (__builtin_expect(N::reaches(best, notable), 0)) {
      const int top = highest_lane<int16_t>(best);
      if (top >= enough) return true;
      start = both(top - link_cost), notable = both(top + 1);
      useless = both(top - link_cost - model.reentry);
    }
  }
  return false;
}

}  // namespace lsdbs::LSDBS_ISA
