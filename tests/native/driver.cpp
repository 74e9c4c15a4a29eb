// Runs the kernels without Python, for builds that it cannot load: sanitized or cross-compiled.
// It reads cases, each a kind and its numbers, and prints what one instruction set makes of them.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <map>
#include <numeric>

#include "clean_fasta.hpp"
#include "groups.hpp"
#include "hmm_filters/cpu/fasta.hpp"
#include "hmm_filters/cpu/filters.hpp"
#include "joins/cpu/evidence.hpp"
#include "joins/cpu/gapped_path.hpp"
#include "joins/cpu/neighbours.hpp"
#include "joins/cpu/profiles.hpp"
#include "normal.hpp"
#include "pair_hmm/cpu/anchors.hpp"
#include "pair_hmm/cpu/posteriors.hpp"
#include "pairwise/cpu/composition.hpp"
#include "pairwise/cpu/evalue.hpp"
#include "pairwise/cpu/ladder.hpp"
#include "pairwise/cpu/packed_scores.hpp"
#include "pairwise/cpu/scanner.hpp"
#include "pairwise/cpu/tracer.hpp"
#include "reads/cpu/read_aligner.hpp"
#include "reads/cpu/tag_reader.hpp"
#include "snps/cpu/kernels.hpp"
#include "text.hpp"
#include "thinning/cpu/thinning.hpp"

using namespace lsdbs;

template <class T>
std::vector<T> read_array() {
  double number = 0;
  std::cin >> number;
  std::vector<T> array(number);
  for (T& item : array) std::cin >> number, item = number;
  return array;
}

struct Packed {
  std::vector<uint8_t> codes = read_array<uint8_t>();
  std::vector<int64_t> offsets = read_array<int64_t>();

  Sequences view() const { return {codes.data(), offsets.data(), int64_t(offsets.size()) - 1}; }
};

const bool kNotHalted = false;

Scoring read_scoring() {
  Scoring scoring;
  std::cin >> scoring.gap_open >> scoring.gap_extend >> scoring.scale >> scoring.global;
  std::memcpy(scoring.matrix, read_array<int8_t>().data(), sizeof scoring.matrix);
  return scoring.global ? made_global(scoring) : scoring;
}

struct Inputs {
  const Scoring scoring = read_scoring();
  const Packed queries{}, subjects{};
  const std::vector<int8_t> positions = read_array<int8_t>();

  Problem problem(const std::string& isa) const {
    const auto* rows =
        positions.empty() ? nullptr : reinterpret_cast<const ScoreRow*>(&positions[0]);
    return {isa, scoring, queries.view(), rows, subjects.view(), &kNotHalted};
  }
};

void search(const std::string& isa) {
  int floor;
  Significance s;
  std::cin >> floor >> s.lambda >> s.k >> s.a >> s.b >> s.alpha >> s.beta >> s.sigma >> s.tau >>
      s.database_residues;
  double ungapped_lambda;
  Counts background;
  std::cin >> ungapped_lambda;
  std::copy_n(read_array<double>().begin(), kCodes, background.begin());
  const Inputs inputs;
  const Problem problem = inputs.problem(isa);

  const std::vector<int32_t> floors(problem.queries.count, floor);
  const std::vector<uint8_t> classes(problem.subjects.count), kinship = classes;
  Tracer tracer(problem);
  Scanner scanner(problem, true);
  for (auto [subject, query, score] : scanner.scan(
           {floors.data(), 1, classes.data(), kinship.data(), 0, problem.subjects.count})) {
    const Sequence own = problem.queries[query];
    std::vector<ScoreRow> rows(own.length);
    for (int i = 0; i < own.length; ++i) std::copy_n(problem.scores(query, i), kCodes, rows[i]);
    const int32_t allowance =
        correct_rows(own, ungapped_lambda, background, problem.has_positions(), rows.data());
    int left = 3;
    const auto print = [&, subject = subject, query = query](const Hsp& hsp) {
      std::printf("%d %d %d %.17g %.2f %d %d %s %s\n", int(subject), query, int(hsp.score),
                  s.evalue(hsp.score, own.length, problem.subjects[subject].length),
                  corrected_score(hsp, problem.scoring, rows.data(), allowance),
                  hsp.alignment.query_start, hsp.alignment.subject_start, hsp.query_row.c_str(),
                  hsp.subject_row.c_str());
      return --left > 0;
    };
    print(tracer.trace(query, subject, score));
    tracer.trace_in_turn(query, subject, score, [](int64_t) { return true; }, print);
  }
}

// Groups the subjects, which are stored as makedb would, and scans them.
void envelopes(const std::string& isa) {
  int floor;
  std::cin >> floor;
  const Inputs inputs;
  const Problem problem = inputs.problem(isa);
  const int64_t count = problem.subjects.count;
  std::vector<int64_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  const Grouping groups = find_groups(problem.subjects, all.data(), count);
  for (const int64_t k : all) std::cout << k << " is " << groups.order[k] << '\n';

  const std::vector<int32_t> floors(problem.queries.count, floor);
  const std::vector<uint8_t> classes(count), kinship = read_array<uint8_t>();
  for (const auto [subject, query, score] :
       Scanner(problem, true).scan({floors.data(), 1, classes.data(), kinship.data(), 0, count})) {
    std::cout << query << ' ' << subject << ' ' << score << '\n';
  }
}

// The first query against each subject.
void pairs(const std::string& isa) {
  const Inputs inputs;
  const Problem problem = inputs.problem(isa);
  const int64_t count = problem.subjects.count;
  std::vector<int64_t> queries(count), subjects(count), scores(count);
  std::iota(subjects.begin(), subjects.end(), 0);
  Ladder(problem).score_pairs(queries.data(), subjects.data(), count, scores.data());
  Tracer tracer(problem);
  for (const int64_t subject : subjects) {
    const Hsp hsp = tracer.trace(0, subject, scores[subject]);
    std::cout << subject << ' ' << hsp.score << ' ' << hsp.query_row << ' ' << hsp.subject_row
              << '\n';
  }
}

void packed(const std::string& isa) {
  const Inputs inputs;
  const Problem problem = inputs.problem(isa);
  const int64_t count = problem.queries.count;
  const std::vector<int64_t> starts(count), stops(count, problem.subjects.count);
  std::vector<int64_t> scores(count * problem.subjects.count);
  packed_scores(problem, starts.data(), stops.data(), scores.data());
  for (size_t k = 0; k < scores.size(); ++k) std::cout << k << ' ' << scores[k] << '\n';
}

void print_partners(const std::vector<int32_t>& partners) {
  for (const int32_t partner : partners) std::cout << partner << ' ';
  std::cout << '\n';
}

// The first sequence against each other one, and then a path from the second to the third, by way
// of the first.
void posteriors(const std::string& isa) {
  int64_t room;
  std::cin >> room;
  hmm::Model model;
  std::memcpy(&model, read_array<float>().data(), sizeof model);
  const Packed side;
  const auto openness = read_array<float>(), profiles = read_array<float>();
  const auto firsts = read_array<int64_t>(), bounds = read_array<int64_t>();
  const auto corners = read_array<int32_t>();
  std::vector<hmm::Window> windows(firsts.back());
  std::memcpy(windows.data(), bounds.data(), bounds.size() * sizeof(int64_t));
  const int64_t count = side.view().count;
  std::vector<int64_t> counts(windows.size()), lengths(count);
  std::vector<hmm::Match> matches;
  const hmm::Problem problem{&model, side.codes.data(), openness.data(),
                             profiles.empty() ? nullptr : profiles.data()};
  Posteriors(isa, problem, room, &kNotHalted)
      .compute(windows.data(), windows.size(), counts.data(), matches);

  for (int64_t k = 0; k < count; ++k) lengths[k] = side.view()[k].length;
  Evidence evidence(lengths.data());
  const hmm::Match* match = matches.data();
  for (int k = 1; k < count; ++k) {
    std::vector<Decoded> decoded;
    for (int64_t w = firsts[k - 1]; w < firsts[k]; ++w) {
      const int32_t row = corners[3 * w], column = corners[3 * w + 1],
                    anchored = corners[3 * w + 2];
      decoded.push_back({row, column, anchored, match, counts[w]});
      for (int i = 1; i <= anchored; ++i) std::printf("%d %d %d 255\n", k, row - i, column - i);
      for (const hmm::Match* end = match + counts[w]; match < end; ++match) {
        std::printf("%d %d %d %d\n", k, row + match->row(), column + match->column(),
                    match->probability());
      }
    }
    evidence.add(0, k, decoded);
  }

  std::vector<int32_t> places(side.codes.size()), partners(lengths[1]);
  std::iota(places.begin(), places.end(), 0);
  const std::vector<int64_t> starts(count);
  const float weight = 1;
  const int64_t members[] = {0, 1, 2};
  const auto alone = [&](int k) {
    return Side{&members[k], &weight, 1, places.data(), starts.data(), int(lengths[k])};
  };
  const Sparse second = evidence.sum(alone(0), alone(1)).finish();
  const Sparse third = evidence.sum(alone(0), alone(2)).finish();
  const Sparse twice = merged(third, places.data(), third, places.data(), third.columns);
  const std::vector<float> quarters(places.size(), 0.25f), halves(places.size(), 0.5f);
  const GapCosts doubled{halves.data(), halves.data(), quarters.data()};
  best_gapped_path(product(second, twice), doubled, doubled, 3, partners.data());
  print_partners(partners);

  std::vector<float> support(places.size());
  evidence.add_support(alone(1), alone(0), support.data());
  std::printf("%.6f\n", std::accumulate(support.begin(), support.end(), 0.0));
}

void anchors(const std::string&) {
  const Packed pair;
  for (const auto [row, column, length] : SeedIndex(pair.view()[0]).anchors(pair.view()[1])) {
    std::printf("%d %d %d\n", row, column, length);
  }
}

void profiles(const std::string&) {
  std::vector<float> arrays[6];
  for (auto& array : arrays) array = read_array<float>();
  const auto profile = [](const std::vector<float>* own) {
    return Profile{own[0].data(), own[1].data(), own[2].data(), int(own[1].size()) - 1};
  };
  std::vector<int32_t> partners(profile(arrays).width);
  const int letters = arrays[0].size() / partners.size();
  align_profiles(profile(arrays), profile(arrays + 3), letters, partners.data());
  print_partners(partners);
}

void neighbours(const std::string&) {
  int leaves;
  std::cin >> leaves;
  auto distances = read_array<double>();
  NeighbourJoining joining(distances.data(), leaves);
  for (int k = 1; k < leaves; ++k) {
    const auto [nodes, lengths] = joining.next();
    std::printf("%d %d %.17g %.17g\n", int(nodes[0]), int(nodes[1]), lengths[0], lengths[1]);
  }
}

// Records come as their bytes.
template <class T>
std::vector<T> read_records() {
  const auto bytes = read_array<uint8_t>();
  std::vector<T> records(bytes.size() / sizeof(T));
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<uint8_t*>(records.data()));
  return records;
}

// Each text is one line, with a slash for each of its own line ends.
void print_texts(Text text, const std::vector<int64_t>& ends) {
  std::replace(text.begin(), text.end(), '\n', '/');
  for (size_t k = 0; k < ends.size(); ++k) {
    const auto start = text.begin() + (k ? ends[k - 1] : 0);
    std::cout << k << ' ' << std::string(start, text.begin() + ends[k]) << '\n';
  }
}

void numbers(const std::string&) {
  const auto values = read_records<double>();
  const auto decimals = read_array<int64_t>();
  std::vector<int64_t> ends(values.size());
  print_texts(printed(values.data(), decimals.data(), values.size(), ends.data()), ends);
}

void blocks(const std::string&) {
  const auto query = read_array<uint8_t>(), subject = read_array<uint8_t>();
  const auto marks = read_array<uint8_t>();
  const auto row_ends = read_array<int64_t>(), last_positions = read_array<int64_t>();
  const auto query_starts = read_array<int64_t>(), subject_starts = read_array<int64_t>();
  std::vector<int64_t> ends(row_ends.size());
  const std::vector<int64_t> steps(ends.size(), 1);
  const AlignedRows rows{query.data(), subject.data(), row_ends.data(), int64_t(ends.size())};
  print_texts(alignment_blocks(rows, query_starts.data(), steps.data(), subject_starts.data(),
                               last_positions.data(), marks.data(), ends.data()),
              ends);
}

// Pairs that all have a hit. Letters are spelled as their codes, which differ just as well.
void read_pairs(const std::string& isa) {
  int64_t room;
  std::cin >> room;
  const auto scheme = read_records<reads::Scheme>();
  const Packed sides[2];
  auto pairs = read_records<reads::Pair>();
  const auto bans = read_records<reads::Ban>();
  const int64_t count = pairs.size();
  ReadAligner aligner(isa, scheme[0], sides[0].view(), sides[1].view(), room, &kNotHalted);
  std::vector<reads::Hit> hits(count);
  std::vector<int64_t> starts(count), stops(count), firsts[2], ends(count), scores;
  std::vector<uint32_t> runs;
  aligner.find(pairs.data(), count, bans.data());
  aligner.trace(pairs.data(), count, bans.data(), hits.data(), starts.data(), runs);
  for (int64_t k = 0; k < count; ++k) {
    stops[k] = starts[k] + hits[k].runs, scores.push_back(pairs[k].score);
    firsts[0].push_back(sides[0].offsets[pairs[k].read] + hits[k].read_start - 1);
    firsts[1].push_back(sides[1].offsets[pairs[k].reference] + hits[k].reference_start - 1);
  }

  const Runs all{runs.data(), starts.data(), stops.data(), count};
  const auto row = [&](int side, int lacking) {
    return spelled(all, sides[side].codes.data(), firsts[side].data(), lacking, ends.data());
  };
  const Text rows[] = {row(0, reads::kDeleted), row(1, reads::kInserted)};
  std::vector<int64_t> offsets(count + 1), distances(count);
  differences(rows[0].data(), rows[1].data(), ends.data(), count, &offsets[1], distances.data());
  const Text texts = cigars(all, &offsets[1]);
  const uint8_t space[] = " ";
  const Text lines = join_columns({{nullptr, 0, scores.data(), nullptr, 1},
                                   {space, 1, nullptr, nullptr, 0},
                                   {nullptr, 0, distances.data(), nullptr, 0},
                                   {space, 1, nullptr, nullptr, 0},
                                   {texts.data(), 0, &offsets[0], &offsets[1], 0}},
                                  count, ends.data());
  print_texts(lines, ends);
}

// The first primer, at each place of each read.
void tags(const std::string&) {
  const Packed reads, primers, tags;
  bool fits[kCodes][kCodes] = {};
  for (int k = 0; k < kCodes; ++k) fits[k][k] = true;
  TagReader reader(fits[0], tags.view(), 2);
  for (int64_t k = 0; k < reads.view().count; ++k) {
    for (int end = 0; end < 40; ++end) {
      const auto site = reader.find_primer(reads.view()[k], primers.view()[0], 3, end);
      std::printf("%d %d", site.errors, site.end);
      if (site.errors != TagReader::kTooMany) {
        for (const auto [tag, errors] : reader.best_tags()) std::printf(" %d %d", tag, errors);
      }
      std::puts("");
    }
  }
}

// All pairs of some SNPs.
void snp_pairs(const std::string& isa) {
  snps::Request request{};
  snps::Genotypes& genotypes = request.genotypes;
  std::cin >> genotypes.case_words >> genotypes.words >> genotypes.samples >>
      request.covariate_count >> request.floor >> request.screens;
  const auto planes = read_array<uint32_t>();
  const auto totals = read_array<int32_t>();
  const auto covariates = read_array<double>();
  const auto geometry = read_records<snps::Geometry>();
  const int count = totals.size() / 6;
  std::vector<int32_t> list(count);
  std::iota(list.begin(), list.end(), 0);
  std::vector<snps::Finding> findings(count * count);
  const snps::Tile tile{0, count, 0, count};
  snps::Tally tally{};
  genotypes.planes = planes.data(), genotypes.totals = totals.data();
  request.geometry = geometry.data(), request.covariates = covariates.data();
  request.list = list.data(), request.tiles = &tile, request.tile_count = 1;
  request.findings = findings.data(), request.tally = &tally;
  Buffer<char> scratch;
  kernels_for<SnpKernels>(isa).test_tiles(
      request, scratch.reserve(3 * genotypes.words * kMostLanes), &kNotHalted);
  findings.resize(tally.findings);
  for (const auto [first, second, samples, statistic, ratio] : findings) {
    std::printf("%d %d %d %.17g %.17g %.5f\n", first, second, int(samples), statistic, ratio,
                log_chi_squared_tail(statistic) / std::log(10.0) - 1);
  }
}

template <class T>
Buffer<T> read_aligned() {
  const auto items = read_array<T>();
  Buffer<T> buffer;
  std::copy(items.begin(), items.end(), buffer.reserve(items.size()));
  return buffer;
}

// The models come laid out for each width of vector.
void hmm_filters(const std::string& isa) {
  const Packed sequences;
  const auto indices = read_array<int64_t>();
  const auto lengths = read_array<int32_t>();
  const filters::Subjects subjects{sequences.view(), &indices[0], &lengths[0], int(lengths.size())};
  const auto by_length = filters::terms_by_length();
  for (const int lanes : {16, 32, 64}) {
    int passes, rows;
    std::cin >> passes >> rows;
    const auto scores = read_aligned<int8_t>();
    const auto owners = read_array<int32_t>();
    const auto significant = read_array<int16_t>(), chained = read_array<int16_t>();
    const auto models = read_records<filters::Model>();
    const auto bytes = read_aligned<int8_t>();
    const auto words = read_aligned<int16_t>();
    if (lanes != kernels_for<FilterKernels>(isa).lanes) continue;

    const filters::Layout layout{
        scores.data(), &owners[0], &significant[0], &chained[0], &by_length[0], passes, rows};
    const auto pairs = filters::find_candidates(isa, layout, subjects, &kNotHalted);
    std::vector<filters::Stage> stages(pairs.size());
    filters::find_stages(isa, {&models[0], bytes.data(), words.data()}, subjects, pairs.data(),
                         pairs.size(), stages.data(), &kNotHalted);
    std::map<std::pair<int, int>, int> distinct;
    for (size_t k = 0; k < pairs.size(); ++k) {
      distinct[{pairs[k].model, pairs[k].subject}] = stages[k];
    }
    for (const auto& [pair, stage] : distinct) {
      std::printf("%d %d %d\n", pair.first, pair.second, stage);
    }
  }
}

void fasta(const std::string&) {
  const auto text = read_array<uint8_t>();
  std::vector<uint8_t> codes(text.size() + kSpareCodes);
  const ParsedFasta parsed = parse_fasta(text.data(), text.size(), codes.data());
  std::printf("%d\n", int(parsed.fault));
  for (int64_t k = 0; k < parsed.offsets.back(); ++k) std::printf("%d %d\n", int(k), codes[k]);
}

void clean_fasta(const std::string&) {
  const auto text = read_array<char>();
  if (const auto read = read_clean_fasta({text.data(), text.size()}, 100)) {
    for (size_t k = 0; k < read->codes.size(); ++k) std::printf("%d %d\n", int(k), read->codes[k]);
  }
}

void thinning(const std::string&) {
  int width, max_identity, diversity;
  std::cin >> width >> max_identity >> diversity;
  const auto letters = read_array<uint8_t>();
  const int count = letters.size() / width;
  Buffer<bool> kept;
  thin({letters.data(), count, width}, max_identity, diversity, kept.reserve(count), &kNotHalted);
  for (int k = 1; k < count; ++k) {
    if (kept.data()[k]) std::printf("%d\n", k - 1);
  }
}

int main(int, char** arguments) {
  const std::map<std::string, void (*)(const std::string&)> kinds{
      {"search", search},           {"pairs", pairs},
      {"packed", packed},           {"posteriors", posteriors},
      {"profiles", profiles},       {"neighbours", neighbours},
      {"read_pairs", read_pairs},   {"tags", tags},
      {"snp_pairs", snp_pairs},     {"numbers", numbers},
      {"blocks", blocks},           {"anchors", anchors},
      {"hmm_filters", hmm_filters}, {"fasta", fasta},
      {"thinning", thinning},       {"envelopes", envelopes},
      {"clean_fasta", clean_fasta},
  };
  for (std::string kind; std::cin >> kind; std::puts("end")) kinds.at(kind)(arguments[1]);
}
