#include "groups.hpp"

#include <cstring>
#include <numeric>
#include <tuple>

#include "envelope.hpp"

namespace lsdbs {
namespace {

// A group may have a variant in one of this many positions. With more, it passes the sieve so often
// that its members cost more than they saved.
constexpr int kPositionsPerVariant = 8;
// Two sequences that differ in a tenth of their positions share a window's word in 43% of cases.
constexpr int kWindowWidth = 8, kMostWindows = 16;
constexpr int kNone = -1;

uint64_t word_at(const uint8_t* codes, int size = 8) {
  uint64_t word = 0;
  std::memcpy(&word, codes, size);
  return word;
}

uint64_t mixed(uint64_t hash, uint64_t word) {
  return ((hash << 23 | hash >> 41) ^ word) * 0x9E3779B97F4A7C15;
}

uint64_t hash_of(const uint8_t* codes, int length) {
  uint64_t hash = 0;
  for (; length >= 8; codes += 8, length -= 8) hash = mixed(hash, word_at(codes));
  return mixed(hash, word_at(codes, length));
}

// Remembers the last number that was put under a hash. Another hash may overwrite it.
class Hints {
 public:
  explicit Hints(size_t count) {
    while (size_t{1} << bits_ < 2 * count) ++bits_;
    slots_.resize(size_t{1} << bits_, kNone);
  }

  int& operator[](uint64_t hash) { return slots_[hash >> (64 - bits_)]; }

 private:
  int bits_ = 1;
  std::vector<int> slots_;
};

// The groups of some sequences of one length.
class Grouper {
 public:
  Grouper(int length, int count)
      : length_(length),
        windows_(std::min(length / kWindowWidth, kMostWindows)),
        by_word_(size_t(count) * windows_) {}

  // Returns the group that a sequence has joined or started.
  int add(const uint8_t* codes) {
    int* hints[kMostWindows];
    int tried[kMostWindows], home = kNone, fewest = length_ + 1;
    for (int w = 0; w < windows_; ++w) {
      const int64_t start = int64_t{length_} * w / windows_;
      hints[w] = &by_word_[mixed(w, word_at(codes + start))];
      const int group = tried[w] = *hints[w];
      if (group == kNone || std::find(tried, tried + w, group) < tried + w) continue;
      const Group& own = groups_[group];
      const int most = std::min(length_ / kPositionsPerVariant - own.variant_count, fewest - 1);
      const uint8_t* variants = own.variant_count ? own.variants.data() : own.leader;
      const int added = count_new_variants(own.leader, variants, codes, length_, most);
      if (added <= most) home = group, fewest = added;
    }
    if (home == kNone) {
      home = groups_.size();
      groups_.push_back({codes, {}, 0});
    } else if (Group& own = groups_[home]; fewest > 0) {
      if (!own.variant_count) own.variants.assign(own.leader, own.leader + length_);
      add_variants(own.leader, own.variants.data(), codes, length_);
      own.variant_count += fewest;
    }
    for (int w = 0; w < windows_; ++w) *hints[w] = home;
    return home;
  }

  bool has_variants(int group) const { return groups_[group].variant_count; }

 private:
  struct Group {
    const uint8_t* leader;
    std::vector<uint8_t> variants;  // empty while there are none
    int variant_count;
  };

  const int length_, windows_;
  Hints by_word_;
  std::vector<Group> groups_;
};

// Returns, for each sequence, the place of the first one that is identical to it.
std::vector<int> find_originals(const Sequences& sequences, const int64_t* listed, int count) {
  std::vector<int> originals(count), earlier(count);  // the one before, with the same hint
  Hints by_hash(count);
  for (int k = 0; k < count; ++k) {
    const auto [codes, length] = sequences[listed[k]];
    int& hint = by_hash[hash_of(codes, length)];
    int other = hint;
    while (other != kNone && sequences[listed[other]] != sequences[listed[k]])
      other = earlier[other];
    originals[k] = other == kNone ? k : other;
    if (other == kNone) earlier[k] = hint, hint = k;
  }
  return originals;
}

void group_one_length(const Sequences& sequences, const int64_t* listed, int count,
                      Grouping& grouping) {
  const std::vector<int> originals = find_originals(sequences, listed, count);
  Grouper grouper(sequences[listed[0]].length, count);
  std::vector<int> groups(count), order(count);
  for (int k = 0; k < count; ++k) {
    groups[k] = originals[k] < k ? groups[originals[k]] : grouper.add(sequences[listed[k]].codes);
  }
  const auto key = [&](int k) {
    return std::tuple(!grouper.has_variants(groups[k]), groups[k], originals[k], k);
  };
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int a, int b) { return key(a) < key(b); });
  for (int k = 0; k < count; ++k) {
    const int own = order[k], previous = order[std::max(k - 1, 0)];
    if (k == 0 || groups[own] != groups[previous]) {
      grouping.kinship.push_back(kStranger);
    } else {
      grouping.kinship.push_back(originals[own] == originals[previous] ? kCopy : kRelative);
    }
    grouping.order.push_back(listed[own]);
  }
}

}  // namespace

Grouping find_groups(const Sequences& sequences, const int64_t* listed, int64_t count) {
  Grouping grouping;
  for (const int64_t *first = listed, *const end = listed + count; first < end;) {
    const int length = sequences[*first].length;
    const int64_t* last =
        std::find_if(first, end, [&](int64_t other) { return sequences[other].length != length; });
    group_one_length(sequences, first, last - first, grouping);
    first = last;
  }
  return grouping;
}

}  // namespace lsdbs
