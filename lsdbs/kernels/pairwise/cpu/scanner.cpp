#include "scanner.hpp"

#include <utility>

#include "../../../database/native/envelope.hpp"

namespace lsdbs {
namespace {

int top_stage(const Problem& problem, bool sieve) {
  int stage = sieve ? kStageCount - 1 : 0;
  const auto& sweeps = problem.kernels<int8_t>().sweep_batch[problem.has_positions()];
  while (stage > kNoBytes && !(sweeps[stage] && problem.fits<int8_t>(stage))) --stage;
  return stage;
}

}  // namespace

Scanner::Scanner(const Problem& problem, bool sieve)
    : ladder_(problem),
      top_stage_(top_stage(problem, sieve)),
      choices_(problem.queries.count),
      left_(problem.queries.count) {}

std::vector<Candidate> Scanner::scan(const Floors& floors) {
  floors_ = floors;
  std::vector<int64_t> all;
  for (int64_t subject = floors.first; subject < floors.last; ++subject) {
    if (floors.classes[subject - floors.first] != Floors::kSkipped) all.push_back(subject);
  }
  if (all.empty()) return {};

  const std::vector<Lane> groups = lanes_of(all, true);
  std::vector<int> by_group, one_by_one;  // the queries
  for (int query = 0; query < problem_.queries.count; ++query) {
    const bool may_share = groups.size() == all.size() || stage_for(query, all[0]) > 0;
    (may_share ? by_group : one_by_one).push_back(query);
  }
  if (!by_group.empty()) first_pass(by_group, groups);
  if (!one_by_one.empty()) first_pass(one_by_one, lanes_of(all, false));

  for (int query = 0; query < problem_.queries.count; ++query) {
    std::vector<Pending> left = std::exchange(left_[query], {});
    ladder_.score(query, left);
    for (const auto [subject, score] : left) {
      cells_.back() += int64_t{problem_.queries[query].length} * problem_.subjects[subject].length;
      if (score >= floors.of(query, subject)) found_.push_back({subject, query, int32_t(score)});
    }
  }
  return std::exchange(found_, {});
}

// Returns the lanes that some subjects need, longest first.
std::vector<Scanner::Lane> Scanner::lanes_of(const std::vector<int64_t>& subjects,
                                             bool by_group) const {
  const auto are_kin = [&](int64_t earlier, int64_t later) {
    for (int64_t next = earlier + 1; next <= later; ++next) {
      if (floors_.kinship[next - floors_.first] == kStranger) return false;
    }
    return problem_.subjects[earlier].length == problem_.subjects[later].length &&
           floors_.classes[earlier - floors_.first] == floors_.classes[later - floors_.first];
  };
  std::vector<Lane> lanes;
  lanes.reserve(subjects.size());
  for (const int64_t& subject : subjects) {
    if (by_group && !lanes.empty() && are_kin(lanes.back().end[-1], subject)) {
      ++lanes.back().end;
    } else {
      lanes.push_back({&subject, &subject + 1});
    }
  }
  problem_.sort_longest_first(lanes, [](const Lane& lane) { return lane.members[0]; });
  return lanes;
}

int Scanner::stage_for(int query, int64_t subject) const {
  const bool has_floor = floors_.of(query, subject) > 1;
  return choices_[query].best_up_to(has_floor ? top_stage_ : std::min(top_stage_, 0));
}

void Scanner::first_pass(const std::vector<int>& queries, const std::vector<Lane>& lanes) {
  const size_t width = problem_.kernels<int8_t>().lanes;
  for (size_t k = 0; k < lanes.size(); k += width) {
    scan_batch(queries, &lanes[k], std::min(width, lanes.size() - k));
  }
}

// Scans up to a vector of lanes in 8 bits, each query at the stage that suits it.
void Scanner::scan_batch(const std::vector<int>& queries, const Lane* lanes, int count) {
  auto& scorer = std::get<Scorer<int8_t>>(ladder_.rungs);
  int64_t leaders[kMostLanes] = {}, rows = 0;
  lane_residues_ = member_residues_ = 0;
  const auto count_residues = [&](const Lane& lane, int sign) {
    const int64_t length = sign * problem_.subjects[lane.members[0]].length;
    lane_residues_ += length, member_residues_ += length * lane.count();
  };
  for (int k = 0; k < count; ++k) leaders[k] = lanes[k].members[0], count_residues(lanes[k], 1);
  const int least_stage = member_residues_ > lane_residues_ ? 1 : kNoBytes;

  std::vector<int> in_bytes, by_stage[kStageCount];
  for (const int query : queries) {
    const int stage = std::max(stage_for(query, leaders[0]), least_stage);
    if (stage == kNoBytes) {
      for (int k = 0; k < count; ++k) leave(query, lanes[k], INT8_MAX);
      choices_[query].record(stage, member_residues_, 0);
    } else {
      by_stage[stage].push_back(query), in_bytes.push_back(query);
      rows += problem_.queries[query].length;
    }
  }
  const auto fewer = [](const auto& a, const auto& b) { return a.size() < b.size(); };
  const int usual_stage = std::max_element(by_stage, by_stage + kStageCount, fewer) - by_stage;
  const int unbatched = scorer.count_unbatched(leaders, count, in_bytes.size(), rows, usual_stage);
  for (int k = 0; k < unbatched; ++k) {
    for (const int query : in_bytes) leave(query, lanes[k], 0);
    count_residues(lanes[k], -1);
  }
  lanes += unbatched, count -= unbatched;
  if (count == 0) return;

  scorer.load_batch(leaders + unbatched, count);
  if (member_residues_ > lane_residues_) load_variants(lanes, count);
  for (int stage = 0; stage < kStageCount; ++stage) {
    const int8_t* scores = scorer.score_batch(by_stage[stage], stage);
    for (const int query : by_stage[stage]) {
      sort_out(query, stage, lanes, count, scores);
      scores += scorer.lanes();
    }
  }
}

void Scanner::load_variants(const Lane* lanes, int count) {
  Sequence variants[kMostLanes];
  uint8_t* unused = variants_.reserve(lane_residues_);
  for (int k = 0; k < count; ++k) {
    const auto [leader, length] = variants[k] = problem_.subjects[lanes[k].members[0]];
    if (lanes[k].count() == 1) continue;
    std::copy_n(problem_.subjects[lanes[k].members[1]].codes, length, unused);
    for (const int64_t* member = lanes[k].members + 2; member < lanes[k].end; ++member) {
      add_variants(leader, unused, problem_.subjects[*member].codes, length);
    }
    variants[k].codes = std::exchange(unused, unused + length);
  }
  std::get<Scorer<int8_t>>(ladder_.rungs).load_variants(variants, count);
}

// Drops the subjects that fall short, reports those that are settled, and queues the others.
void Scanner::sort_out(int query, int stage, const Lane* lanes, int count, const int8_t* scores) {
  const int limit = problem_.limit<int8_t>();
  int64_t passed = 0;
  for (int k = 0; k < count; ++k) {
    const int64_t leader = lanes[k].members[0];
    if (scores[k] <= limit && scores[k] < floors_.of(query, leader)) continue;
    if (stage > 0 || scores[k] > limit) {
      leave(query, lanes[k], stage > 0 ? 0 : scores[k]);  // a bound may be far too high
      passed += int64_t{problem_.subjects[leader].length} * lanes[k].count();
    } else {
      found_.push_back({leader, query, scores[k]});
    }
  }
  choices_[query].record(stage, member_residues_, passed);
  cells_[stage] += lane_residues_ * problem_.queries[query].length;
}

// Leaves a lane's subjects to the Ladder. The score chooses the first lanes that it tries.
void Scanner::leave(int query, const Lane& lane, int64_t score) {
  for (const int64_t* member = lane.members; member < lane.end; ++member) {
    left_[query].push_back({*member, score});
  }
}

}  // namespace lsdbs
