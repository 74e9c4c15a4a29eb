#include "filters.hpp"

#include <cmath>

#include "../../simd/buffer.hpp"
#include "../../simd/dispatch.hpp"

namespace lsdbs::filters {
namespace {

constexpr int kChunkResidues = 1 << 13;  // that go through all passes together

// HMMER's units for each nat, the cost of leaving a model in each, and what it takes off for the
// residues outside the alignments.
constexpr float kByteScale = 3 / M_LN2, kWordScale = 500 / M_LN2;
constexpr int kByteExit = 3, kWordExit = 500;
constexpr double kFlankNats = 3;
// HMMER's scores are infinite from so far above its bases.
constexpr int kByteRoom = 255 - 190, kWordRoom = 32767 - 12000;
constexpr double kRounding = 1e-3;  // nats; far more than HMMER's floats can be off

// These round to floats wherever HMMER does.
int move_cost(float scale, int length) { return -std::round(scale * std::log(3.f / (length + 3))); }
float staying(int length) { return float(length) / float(length + 1); }

double null_score(int length) {
  const double stay = staying(length);
  return length ? length * std::log(stay) + std::log(1 - stay) : 0;
}

struct Estimate {
  double nats, doubt;  // HMMER's own value is this near
};

// Returns the score of the bias filter's two-state HMM, without that of the length.
Estimate bias_score(const Model& model, Sequence subject) {
  constexpr int kBetweenScalings = 16;
  const float run = model.nodes / 8.f;
  const double stay = staying(subject.length), enter = 1 - stay;
  const double leave = 1 / (run + 1), go_on = run / (run + 1);
  double plain = 0.999f, biased = 0.001f * model.odds[subject.codes[0]];
  int twos = 0, most_twos = 0;
  for (int j = 1; j < subject.length; ++j) {
    const double odds = model.odds[subject.codes[j]], next = plain * stay + biased * leave;
    biased = plain * (enter * odds) + biased * (go_on * odds), plain = next;
    if (j % kBetweenScalings == 0 && !(0x1p-32 < plain && plain < 0x1p32)) {
      const int exponent = std::isnormal(plain) ? std::ilogb(plain) : 0;
      plain = std::ldexp(plain, -exponent), biased = std::ldexp(biased, -exponent);
      most_twos = std::max(most_twos, std::abs(twos += exponent));
    }
  }
  // HMMER adds a logarithm for each residue to a float, which is at most so large.
  const double largest_sum = most_twos + 128;
  return {std::log(plain + biased) + twos * M_LN2, subject.length * (1e-6 + 6e-8 * largest_sum)};
}

Stage find_stage(const FilterKernels& kernels, const Models& all, const Model& model,
                 Sequence subject, void* scratch) {
  const StripedModel striped{all.bytes + model.ungapped, all.words + model.matches,
                             all.words + model.transitions, model.nodes, model.reentry};
  const int move = move_cost(kByteScale, subject.length), start = move + model.entry_cost;
  const int infinite = kByteRoom - model.highest_score + start;
  const int chained = kernels.chain(striped, subject, start + kByteExit, infinite, scratch);
  if (chained == infinite) return kNone;
  const double msv = (chained - start - kByteExit - move) / double{kByteScale} - kFlankNats;

  // HMMER's null score is at least `lowest`. A NaN rejects nothing.
  double null = null_score(subject.length), lowest = null - kRounding;
  if (msv - lowest < model.msv_f1) return kMsv;
  if (model.has_bias_filter) {
    const auto [nats, doubt] = bias_score(model, subject);
    null += nats, lowest += nats - doubt;
    if (msv - lowest < model.msv_f1) return kBias;
  }
  if (!(msv - lowest < model.msv_f2)) return kNone;  // HMMER skips the Viterbi filter

  const int word_move = move_cost(kWordScale, subject.length);
  const double needed =
      (model.viterbi_f2 + lowest + kFlankNats) * kWordScale + kWordExit + 2 * word_move;
  if (!(needed > 0)) return kNone;
  const int enough = std::min<double>(needed, kWordRoom);
  if (kernels.viterbi(striped, subject, word_move + kWordExit, enough, scratch)) return kNone;
  return msv - null < model.msv_f1 ? kBias : kViterbi;
}

}  // namespace

std::vector<LengthTerms> terms_by_length() {
  std::vector<LengthTerms> terms;
  for (int length = 0; length <= kLongest; ++length) {
    const int move = move_cost(kByteScale, length);
    const double score = kByteScale * (null_score(length) + kFlankNats - kRounding) + 2 * move;
    terms.push_back({int16_t(std::floor(score * (1 << kFractionBits))), int16_t(move)});
  }
  return terms;
}

std::vector<Pair> find_candidates(const std::string& instruction_set, const Layout& layout,
                                  const Subjects& subjects, const bool* halted) {
  const auto& kernels = kernels_for<FilterKernels>(instruction_set);
  std::vector<Pair> pairs;
  std::vector<Sequence> chunk;
  Buffer<uint64_t> passing;
  Buffer<int8_t> scratch;
  for (int64_t first = 0; first < subjects.count; first += chunk.size()) {
    stop_if_halted(halted);
    int64_t residues = 0;
    chunk.clear();
    for (int64_t k = first; k < subjects.count && residues < kChunkResidues; ++k) {
      residues += chunk.emplace_back(subjects[k]).length + 1;
    }
    const int count = chunk.size();
    const int64_t half = residues + kMostLanes;
    kernels.sweep(layout, chunk.data(), count, passing.reserve(size_t(layout.passes) * count),
                  scratch.reserve(2 * half), half);
    for (int pass = 0; pass < layout.passes; ++pass) {
      for (int k = 0; k < count; ++k) {
        int before = -1;
        for (uint64_t lanes = passing.data()[int64_t{pass} * count + k]; lanes;
             lanes &= lanes - 1) {
          const int model = layout.models[pass * kernels.lanes + __builtin_ctzll(lanes)];
          if (model > before) pairs.push_back({before = model, int32_t(first + k)});
        }
      }
    }
  }
  return pairs;
}

void find_stages(const std::string& instruction_set, const Models& models, const Subjects& subjects,
                 const Pair* pairs, int64_t count, Stage* stages, const bool* halted) {
  const auto& kernels = kernels_for<FilterKernels>(instruction_set);
  Buffer<char> scratch;
  for (int64_t k = 0; k < count; ++k) {
    stop_if_halted(halted);
    const Model& model = models.models[pairs[k].model];
    stages[k] = find_stage(kernels, models, model, subjects[pairs[k].subject],
                           scratch.reserve(6 * (model.nodes + kMostLanes)));
  }
}

}  // namespace lsdbs::filters
