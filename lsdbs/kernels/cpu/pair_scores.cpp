#include "pair_scores.hpp"

namespace lsdbs {

void PairScores::compute(const int64_t* queries, const int64_t* subjects, int64_t count,
                         int64_t* scores) {
  for (int64_t next = 0; next < count;) {
    const int query = queries[next];
    Places places;
    for (; next < count && queries[next] == query; ++next) places.push_back(next);
    std::stable_sort(places.begin(), places.end(), [&](int64_t a, int64_t b) {
      return problem_.subjects[subjects[a]].length > problem_.subjects[subjects[b]].length;
    });
    places = settle<int16_t>(query, subjects, places, scores);
    places = settle<int32_t>(query, subjects, places, scores);
    settle<int64_t>(query, subjects, places, scores);
  }
}

// Scores the pairs in lanes of type T, and returns those that overflow.
template <class T>
PairScores::Places PairScores::settle(int query, const int64_t* subjects, const Places& places,
                                      int64_t* scores) {
  if (!problem_.fits<T>()) return places;
  std::vector<int64_t> own;
  for (const int64_t place : places) own.push_back(subjects[place]);
  Places overflowed;
  auto place = places.begin();
  std::get<Scorer<T>>(scorers_).score_each(query, own, [&](int64_t subject, int64_t score) {
    if (score > problem_.limit<T>()) overflowed.push_back(*place);
    scores[*place++] = score - problem_.offset(query, subject);
  });
  return overflowed;
}

}  // namespace lsdbs
