// Packed scores, which hold a pair's identities too, in the narrowest lanes that hold them.
#pragma once

#include "problem.hpp"

namespace lsdbs {

// Scores query q against the subjects from starts[q] up to stops[q], and writes those rows end to
// end. It is quickest if the subjects are longest first.
void packed_scores(const Problem& problem, const int64_t* starts, const int64_t* stops,
                   int64_t* scores);

}  // namespace lsdbs
