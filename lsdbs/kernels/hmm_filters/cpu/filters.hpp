// Rules out the pairs that HMMER's first three filters would surely reject.
#pragma once

#include <string>
#include <vector>

#include "kernels.hpp"

namespace lsdbs::filters {

// A length may be one more than is stored, for a final stop.
struct Subjects {
  Sequence operator[](int64_t k) const { return {sequences[indices[k]].codes, lengths[k]}; }

  Sequences sequences;
  const int64_t* indices;
  const int32_t* lengths;
  int64_t count;
};

// layout.py has the same layout.
struct Model {
  int64_t ungapped, matches, transitions;  // where its striped scores start
  // The least scores, in nats above the null model's, for the P-values F1 and F2.
  double msv_f1, msv_f2, viterbi_f2;
  float odds[kLetters];  // of the bias filter's second state
  int32_t nodes, entry_cost, highest_score, reentry, has_bias_filter;
};

struct Models {
  const Model* models;
  const int8_t* bytes;
  const int16_t* words;
};

// The first filter that rejects a pair.
enum Stage : uint8_t { kMsv, kBias, kViterbi, kNone };

// Has an entry for each length up to kLongest.
std::vector<LengthTerms> terms_by_length();

// Returns the pairs whose best ungapped segment may pass. One may be there more than once.
std::vector<Pair> find_candidates(const std::string& instruction_set, const Layout& layout,
                                  const Subjects& subjects, const bool* halted);

void find_stages(const std::string& instruction_set, const Models& models, const Subjects& subjects,
                 const Pair* pairs, int64_t count, Stage* stages, const bool* halted);

}  // namespace lsdbs::filters
