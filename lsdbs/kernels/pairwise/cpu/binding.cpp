// Binds scores, alignments and E-values to Python.
#include <nanobind/stl/array.h>

#include <cstring>
#include <optional>

#include "../../simd/binding.hpp"
#include "composition.hpp"
#include "evalue.hpp"
#include "ladder.hpp"
#include "lambda.hpp"
#include "packed_scores.hpp"
#include "scanner.hpp"
#include "tracer.hpp"

namespace lsdbs {
namespace {

using Positions = nb::ndarray<const int8_t, nb::shape<-1, kCodes>, nb::c_contig, nb::device::cpu>;

// A Problem of problem.py, with the arrays that it points into.
struct Inputs {
  Inputs(nb::handle cpu, nb::handle given)
      : in(cpu),
        problem(in.instruction_set, scoring_of(given), in.sequences(given.attr("queries")),
                positions_of(given), in.sequences(given.attr("subjects")), in.halted) {}

  static Scoring scoring_of(nb::handle given) {
    const nb::object costs = given.attr("scoring");
    const int scale = field<int>(given, "scale");
    Scoring scoring{{},
                    field<int64_t>(costs, "gap_open") * scale,
                    field<int64_t>(costs, "gap_extend") * scale,
                    scale};
    const auto matrix = field<Positions>(costs.attr("matrix"), "scores");
    require(matrix.shape(0) == kCodes, "each code needs its scores");
    std::memcpy(scoring.matrix, matrix.data(), sizeof scoring.matrix);
    return field<bool>(given, "is_global") ? made_global(scoring) : scoring;
  }

  const ScoreRow* positions_of(nb::handle given) {
    if (given.attr("positions").is_none()) return nullptr;
    const auto rows = in.array<int8_t, 2>(given, "positions");
    require(rows.size() == kCodes * field<Codes>(given.attr("queries"), "codes").size(),
            "each code needs its scores");
    return reinterpret_cast<const ScoreRow*>(rows.data());
  }

  OnCpu in;
  Problem problem;
};

// Binds a class that is made from a Problem to the Inputs, which it keeps alive.
template <class Base>
struct Bound : Base {
  template <class... Options>
  Bound(const Inputs& inputs, Options... options)
      : Base(inputs.problem, options...), inputs(inputs) {}
  const Inputs inputs;
};

nb::bytes scan(Bound<Scanner>& scanner, int64_t first, Codes classes, Codes kinship,
               Array<const int32_t, 2> floors) {
  const Problem& problem = scanner.inputs.problem;
  const int64_t last = first + classes.size();
  require(first >= 0 && last <= problem.subjects.count, "no such subjects");
  require(kinship.size() == classes.size(), "unequal sizes");
  require(int64_t(floors.shape(0)) == problem.queries.count, "each query needs its floors");
  std::vector<Candidate> found;
  {
    nb::gil_scoped_release unlocked;
    found = scanner.scan(
        {floors.data(), int64_t(floors.shape(1)), classes.data(), kinship.data(), first, last});
  }
  return as_bytes(found);
}

void packed(const Inputs& inputs, Integers starts, Integers stops, Array<int64_t> scores) {
  const Problem& problem = inputs.problem;
  require(int64_t(starts.size()) == problem.queries.count && stops.size() == starts.size(),
          "unequal sizes");
  int64_t pairs = 0;
  for (size_t q = 0; q < starts.size(); ++q) {
    require(0 <= starts(q) && starts(q) <= stops(q) && stops(q) <= problem.subjects.count,
            "no such subjects");
    pairs += stops(q) - starts(q);
  }
  require(int64_t(scores.size()) == pairs, "unequal sizes");
  packed_scores(problem, starts.data(), stops.data(), scores.data());
}

void require_pairs(const Inputs& inputs, Integers queries, Integers subjects, size_t count) {
  require(queries.size() == count && subjects.size() == count, "unequal sizes");
  require_below(queries, inputs.problem.queries.count);
  require_below(subjects, inputs.problem.subjects.count);
}

void pair_scores(Bound<Ladder>& scorer, Integers queries, Integers subjects, Array<int64_t> out) {
  require_pairs(scorer.inputs, queries, subjects, out.size());
  scorer.score_pairs(queries.data(), subjects.data(), out.size(), out.data());
}

// Alignments, and their rows end to end.
struct Traces {
  void add(const Hsp& hsp) {
    alignments.push_back(hsp.alignment);
    query_rows += hsp.query_row, subject_rows += hsp.subject_row;
  }

  nb::tuple as_tuple() const {
    return nb::make_tuple(as_bytes(alignments), as_bytes(query_rows), as_bytes(subject_rows));
  }

  std::vector<Alignment> alignments;
  std::string query_rows, subject_rows;
};

// Tells whether a pair has the same query and the same residues as the one before it.
bool repeats(const Problem& problem, const Integers& queries, const Integers& subjects, size_t k) {
  return k > 0 && queries(k) == queries(k - 1) &&
         problem.subjects[subjects(k)] == problem.subjects[subjects(k - 1)];
}

nb::tuple trace(Bound<Tracer>& tracer, Integers queries, Integers subjects, Integers scores) {
  require_pairs(tracer.inputs, queries, subjects, scores.size());
  Traces traces;
  {
    nb::gil_scoped_release unlocked;
    Hsp hsp;
    for (size_t k = 0; k < queries.size(); ++k) {
      if (!repeats(tracer.inputs.problem, queries, subjects, k))
        hsp = tracer.trace(queries(k), subjects(k), scores(k));
      traces.add(hsp);
    }
  }
  return traces.as_tuple();
}

// Returns each HSP's pair and scores, and the traces. A pair's first HSP is always among them, and
// the others if their corrected E-value is within `most_evalue`, up to `most` in all.
nb::tuple trace_hsps(Bound<Tracer>& tracer, Integers queries, Integers subjects, Integers scores,
                     int64_t most, const Significance* significance, double most_evalue,
                     Positions corrected_rows, Places allowances) {
  const Problem& problem = tracer.inputs.problem;
  require_pairs(tracer.inputs, queries, subjects, scores.size());
  require(int64_t(allowances.size()) == problem.queries.count, "each query needs its allowance");
  struct Scored {
    int64_t pair, score;
    double corrected;
  };
  std::vector<Scored> found;
  std::vector<std::pair<Hsp, double>> taken;  // of one pair, with their corrected scores
  Traces traces;
  std::optional<nb::gil_scoped_release> unlocked(std::in_place);
  const auto trace_pair = [&](size_t k) {
    const int query = queries(k);
    const bool is_biased = allowances(query) != kUnbiased;
    require(!is_biased || problem.queries.offsets[query + 1] <= int64_t(corrected_rows.shape(0)),
            "each code needs its scores");
    const auto* rows = reinterpret_cast<const ScoreRow*>(corrected_rows.data()) +
                       is_biased * problem.queries.offsets[query];
    taken.clear();
    const auto is_enough = [&](double score) {
      return taken.empty() || !significance ||
             significance->evalue(score, problem.queries[query].length,
                                  problem.subjects[subjects(k)].length) <= most_evalue;
    };
    tracer.trace_in_turn(query, subjects(k), scores(k), is_enough, [&](const Hsp& hsp) {
      const double corrected = corrected_score(hsp, problem.scoring, rows, allowances(query));
      if (is_enough(corrected)) taken.emplace_back(hsp, corrected);
      return int64_t(taken.size()) < most;
    });
  };
  for (size_t k = 0; k < queries.size(); ++k) {
    if (!repeats(problem, queries, subjects, k)) trace_pair(k);
    for (const auto& [hsp, corrected] : taken) {
      found.push_back({int64_t(k), hsp.score, corrected}), traces.add(hsp);
    }
  }
  unlocked.reset();
  return nb::make_tuple(as_bytes(found), traces.as_tuple());
}

Counts counts_of(const Array<const double>& letters) {
  require(letters.size() == kCodes, "each code needs its count");
  Counts counts;
  std::copy_n(letters.data(), kCodes, counts.begin());
  return counts;
}

void correct(Codes codes, Integers offsets, double lambda, Array<const double> background,
             Array<const bool> are_pssms, Array<int8_t, 2> rows, Array<int32_t> allowances) {
  require(rows.shape(0) == codes.size() && rows.shape(1) == kCodes, "each code needs its scores");
  require(allowances.size() + 1 == offsets.size() && are_pssms.size() == allowances.size(),
          "unequal sizes");
  require(offsets(0) >= 0 && offsets(allowances.size()) <= int64_t(codes.size()), "no such codes");
  const Sequences queries{codes.data(), offsets.data(), int64_t(allowances.size())};
  for (int64_t q = 0; q < queries.count; ++q) {
    allowances(q) = correct_rows(queries[q], lambda, counts_of(background), are_pssms(q),
                                 reinterpret_cast<ScoreRow*>(rows.data()) + offsets(q));
  }
}

double lambda_of(Positions rows, Array<const double> letters) {
  const Counts counts = counts_of(letters);
  ScoreCounts scores;
  for (size_t i = 0; i < rows.shape(0); ++i)
    scores.add(reinterpret_cast<const ScoreRow*>(rows.data())[i], counts);
  return scores.lambda();
}

auto length_changes(Integers offsets) {
  std::vector<int64_t> firsts;
  const int64_t *const start = offsets.data(), *const last = start + offsets.size() - 1;
  for (const int64_t* at = start; at < last;) {
    firsts.push_back(at - start);
    for (const int64_t length = at[1] - at[0]; at < last && at[1] - at[0] == length;) ++at;
  }
  return as_array(std::move(firsts));
}

void evalues(const Significance& significance, Array<const double> scores, Integers query_lengths,
             Integers subject_lengths, Array<double> out) {
  for (const size_t size : {scores.size(), query_lengths.size(), subject_lengths.size()}) {
    require(size == out.size(), "unequal sizes");
  }
  for (size_t k = 0; k < out.size(); ++k) {
    out(k) = significance.evalue(scores(k), query_lengths(k), subject_lengths(k));
  }
}

void least_scores(const Significance& significance, Array<const double> most,
                  Integers query_lengths, Integers shortest, Integers longest,
                  Array<int32_t, 2> out) {
  require(most.size() == out.shape(0) && query_lengths.size() == out.shape(0), "unequal sizes");
  require(shortest.size() == out.shape(1) && longest.size() == out.shape(1), "unequal sizes");
  int score = 1;
  for (size_t q = 0; q < out.shape(0); ++q) {
    for (size_t c = 0; c < out.shape(1); ++c) {
      score = significance.least_score(most(q), query_lengths(q), shortest(c), longest(c), score);
      out(q, c) = score;
    }
  }
}

}  // namespace

void bind_pairwise(nb::module_& module) {
  nb::class_<Inputs>(module, "Inputs")
      .def(nb::init<nb::handle, nb::handle>())
      .def("packed_scores", packed, WithoutGil());

  nb::class_<Bound<Scanner>>(module, "Scanner")
      .def(nb::init<const Inputs&, bool>())
      .def("scan", scan)
      .def("cells", [](const Bound<Scanner>& scanner) { return scanner.cells(); });

  nb::class_<Bound<Ladder>>(module, "PairScores")
      .def(nb::init<const Inputs&>())
      .def("compute", pair_scores, WithoutGil());

  nb::class_<Bound<Tracer>>(module, "Tracer")
      .def(nb::init<const Inputs&>())
      .def("trace", trace)
      .def("trace_hsps", trace_hsps, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg(), nb::arg(), nb::arg());

  module.def("correct_rows", correct, WithoutGil());
  module.def("lambda_of", lambda_of, WithoutGil());
  module.def("length_changes", length_changes);

  nb::class_<Significance>(module, "Significance")
      .def(nb::init<double, double, double, double, double, double, double, double, double>())
      .def("evalues", evalues, WithoutGil())
      .def("least_scores", least_scores, WithoutGil());
}

}  // namespace lsdbs
