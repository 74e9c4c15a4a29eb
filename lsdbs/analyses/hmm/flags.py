"""Declares and parses the flags of HMMER's four search programs."""

import getopt
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

from lsdbs.errors import UsageError
from lsdbs.formats.wording import either
from lsdbs.options import Range

PROGRAMS = ("jackhmmer", "phmmer", "hmmsearch", "hmmscan")
CUTOFFS = {"--cut_ga": "gathering", "--cut_nc": "noise", "--cut_tc": "trusted"}

_ITERATING, _BUILDING, _WITH_MODELS = PROGRAMS[:1], PROGRAMS[:2], PROGRAMS[2:]
_SEARCHING, _WITH_QUERIES = PROGRAMS[:3], (*_BUILDING, "hmmscan")
_MATRICES = "PAM30 PAM70 PAM120 PAM240 BLOSUM45 BLOSUM50 BLOSUM62 BLOSUM80 BLOSUM90".split()  # noqa: SIM905

_ANY = Range(-math.inf, math.inf, "a number")
_POSITIVE = Range(math.ulp(0), math.inf, "above 0")
_FRACTION = Range(0, 1)
_COUNT = Range(1, 2**31 - 1, whole=True)


def _below(limit: float) -> Range:
    return Range(0, math.nextafter(limit, 0), f"at least 0 and below {limit}")


def _one_of(words: Sequence[str], given: str) -> str:
    if given.lower() not in map(str.lower, words):
        raise ValueError(either(words))
    return given


class Flag(NamedTuple):
    label: str  # with `value`, the line by which HMMER's report says that the flag was given
    value: str = "{}"
    check: Callable[[str], Any] | None = None  # None for a switch
    default: str | None = None
    programs: Sequence[str] = PROGRAMS
    decides: bool = True  # whether it changes the hits, and not only how they are written


def _output(label: str, programs: Sequence[str] = PROGRAMS, value: str = "{}") -> Flag:
    return Flag(label, value, str, None, programs, decides=False)


def _thresholds(prefix: str, label: str, evalue: str, by_score: str = ">=") -> dict[str, Flag]:
    return {
        f"{prefix}E": Flag(label, "E-value <= {:g}", _POSITIVE, evalue),
        f"{prefix}T": Flag(label, f"score {by_score} {{:g}}", _ANY),
    }


def _of_iterations(label: str, value: str, *details: Any) -> Flag:
    return Flag(label, value, *details)._replace(programs=_ITERATING)


def _calibration(letter: str, fit: str, length: str) -> dict[str, Flag]:
    return {
        f"--E{letter}L": Flag(f"seq length, {fit} fit", "{}", _COUNT, length, _BUILDING),
        f"--E{letter}N": Flag(f"seq number, {fit} fit", "{}", _COUNT, "200", _BUILDING),
    }


def flags_of(program: str) -> dict[str, Flag]:
    """Returns the flags that a program honours, in the order in which its report lists them."""
    iterates, scans = program == "jackhmmer", program == "hmmscan"
    target, inclusion = "profile" if scans else "sequence", "0.001" if iterates else "0.01"
    by_score = "<=" if iterates else ">="  # as jackhmmer prints it
    weights, effective = "relative weighting scheme", "effective seq number scheme"
    null2 = {"--nonull2": Flag("null2 bias corrections", "off")}
    query_format = "input seqfile format" if scans else "query <seqfile> format"
    target_format = "targ <seqfile> format" if program == "hmmsearch" else "target <seqdb> format"
    threads = "multithread parallelization" if scans else "number of worker threads"
    flags = {
        "-N": _of_iterations("maximum iterations set to", "{}", _COUNT, "5"),
        "-o": _output("output directed to file"),
        "-A": _output(f"MSA of {'all ' * (program == 'hmmsearch')}hits saved to file", _SEARCHING),
        "--tblout": _output("per-seq hits tabular output"),
        "--domtblout": _output("per-dom hits tabular output"),
        "--chkhmm": _output("HMM checkpoint files output", _ITERATING, "{}-<i>.hmm"),
        "--chkali": _output("MSA checkpoint files output", _ITERATING, "{}-<i>.sto"),
        "--acc": Flag("prefer accessions over names", "yes", decides=False),
        "--noali": Flag("show alignments in output", "no", decides=False),
        "--notextw": Flag("max ASCII text line length", "unlimited", decides=False),
        "--textw": Flag("max ASCII text line length", "{}", Range(120, 2**31 - 1, whole=True),
                        "120", decides=False),
        "--seq_limit": Flag("set max sequence hits to return", "{}", Range(0, 1e18, whole=True),
                            programs=_SEARCHING),
        "--popen": Flag("gap open probability", "{:f}", _below(0.5), "0.02", _BUILDING),
        "--pextend": Flag("gap extend probability", "{:f}", _below(1), "0.4", _BUILDING),
        "--mx": Flag("subst score matrix (built-in)", "{}", partial(_one_of, _MATRICES),
                     "BLOSUM62", _BUILDING),
        **_thresholds("-", f"{target} reporting threshold", "10.0", by_score),
        **_thresholds("--dom", "domain reporting threshold", "10.0", by_score),
        **_thresholds("--inc", f"{target} inclusion threshold", inclusion),
        **_thresholds("--incdom", "domain inclusion threshold", inclusion),
        **{
            name: Flag("model-specific thresholding", f"{name[-2:].upper()} cutoffs",
                       programs=_WITH_MODELS)
            for name in CUTOFFS
        },
        "--max": Flag("Max sensitivity mode", "on [all heuristic filters off]"),
        "--F1": Flag("MSV filter P threshold", "{:g}", _ANY, "0.02"),
        "--F2": Flag("Vit filter P threshold", "{:g}", _ANY, "1e-3"),
        "--F3": Flag("Fwd filter P threshold", "{:g}", _ANY, "1e-5"),
        "--nobias": Flag("biased composition HMM filter", "off"),
        **({} if iterates else null2),
        "--hand": _of_iterations("model architecture construction",
                                 "hand-specified by RF annotation"),
        "--fragthresh": _of_iterations("define fragments if <= x*alen", "{:.3f}", _FRACTION, "0.5"),
        "--wpb": _of_iterations(weights, "Henikoff PB"),
        "--wgsc": _of_iterations(weights, "G/S/C"),
        "--wblosum": _of_iterations(weights, "BLOSUM filter"),
        "--wnone": _of_iterations(weights, "none"),
        "--wid": _of_iterations("frac id cutoff for BLOSUM wgts", "{:f}", _FRACTION, "0.62"),
        "--eent": _of_iterations(effective, "entropy weighting"),
        "--eclust": _of_iterations(effective, "single linkage clusters"),
        "--enone": _of_iterations(effective, "none"),
        "--eset": _of_iterations("effective seq number", "set to {:f}", _POSITIVE),
        "--ere": _of_iterations("minimum rel entropy target", "{:f} bits", _POSITIVE),
        "--esigma": _of_iterations("entropy target sigma parameter", "{:f} bits", _POSITIVE,
                                   "45.0"),
        "--eid": _of_iterations("frac id cutoff for --eclust", "{:f}", _FRACTION, "0.62"),
        "--pnone": _of_iterations("prior scheme", "none"),
        "--plaplace": _of_iterations("prior scheme", "Laplace +1"),
        **_calibration("m", "MSV Gumbel mu", "200"),
        **_calibration("v", "Vit Gumbel mu", "200"),
        **_calibration("f", "Fwd exp tau", "100"),
        "--Eft": Flag("tail mass for Fwd exp tau fit", "{:f}",
                      Range(math.ulp(0), math.nextafter(1, 0), "between 0 and 1"), "0.04",
                      _BUILDING),
        **null2,
        "-Z": Flag("sequence search space set to", "{:.0f}", _POSITIVE),
        "--domZ": Flag("domain search space set to", "{:.0f}", _POSITIVE),
        "--seed": Flag("random number seed set to", "{}", _COUNT, "42"),
        "--qformat": Flag(f"{query_format} asserted", "{}", str, None, _WITH_QUERIES),
        "--tformat": Flag(f"{target_format} asserted", "{}", partial(_one_of, ["fasta"]), None,
                          _SEARCHING, decides=False),
        "--cpu": Flag(threads, "{} workers" if scans else "{}", Range(0, 1 << 20, whole=True),
                      decides=False),
        "--mpi": Flag("MPI", "on", decides=False),
    }  # fmt: skip
    for name in "--F1", "--F2", "--F3":
        flags[name] = flags[name]._replace(value="<= {:g}")
    return {name: flag for name, flag in flags.items() if program in flag.programs}


# These are lsdbs's own, and each takes a value.
RESOURCES = ("--device", "--memory", "--checkpoint-every")

_BY_HAND = "jackhmmer's models have the query's columns"
_REFUSED = {
    "--pfamtblout=": "--domtblout has the same figures",
    "--mxfile=": "give one of the matrices of --mx",
    "--eentexp": "give --eent",
    "--stall": "it only serves to debug HMMER",
    **dict.fromkeys(("--fast", "--symfrac=", "--wgiven"), _BY_HAND),
    **dict.fromkeys(
        ("--restrictdb_stkey=", "--restrictdb_n=", "--ssifile="), "mpirun shares the database out"
    ),
}
_RIVALS = (
    *((f"{prefix}E", f"{prefix}T", *CUTOFFS) for prefix in ("-", "--dom", "--inc", "--incdom")),
    *(("--max", name) for name in ("--F1", "--F2", "--F3", "--nobias")),
    ("--textw", "--notextw"),
    ("--wpb", "--wgsc", "--wblosum", "--wnone"),
    ("--eent", "--eclust", "--enone", "--eset"),
    ("--pnone", "--plaplace"),
)


class Flags:
    """Holds the flags that a program was given. `flags[name]` is a value, or its default."""

    def __init__(self, program: str, given: Mapping[str, str]) -> None:
        self.program, self.given, self.declared = program, dict(given), flags_of(program)
        self._values = {
            name: self._parse(name, given.get(name, flag.default))
            for name, flag in self.declared.items()
        }
        for rivals in _RIVALS:
            for first, second in combinations(filter(given.__contains__, rivals), 2):
                raise UsageError(f"give {first} or {second}, but not both")

    @classmethod
    def parse(cls, program: str, words: Sequence[str]) -> tuple["Flags", list[str]]:
        """Returns the flags and the other words. As in HMMER, `-T0`, `--cpu=1` and `--tbl` work."""
        names = [name + "=" * bool(flag.check) for name, flag in flags_of(program).items()]
        names += ["-h", "--help", *_REFUSED, *(f"{name}=" for name in RESOURCES)]
        short = "".join(name[1:].replace("=", ":") for name in names if name[1] != "-")
        try:
            pairs, others = getopt.gnu_getopt(words, short, [n[2:] for n in names if n[1] == "-"])
        except getopt.GetoptError as error:
            raise UsageError(f"{error.msg}; -h lists the flags that are honoured") from None
        given: dict[str, str] = {}
        for name, value in pairs:
            if why := _REFUSED.get(name) or _REFUSED.get(f"{name}="):
                raise UsageError(f"{name} cannot be honoured; {why}")
            if name in given:
                raise UsageError(f"{name} is given twice")
            given[name] = value
        if given.get("--seed") == "0":
            raise UsageError("--seed 0 cannot be honoured; results must be repeatable")
        return cls(program, given), others

    def __getitem__(self, name: str) -> Any:
        return self._values.get(name)

    def deciding(self) -> str:
        """Returns those that change the hits, as on a command line."""
        chosen = (n for n, flag in self.declared.items() if flag.decides and n in self.given)
        return " ".join(f"{name} {''.join(self.given[name].split())}".strip() for name in chosen)

    def _parse(self, name: str, text: str | None) -> Any:
        if (check := self.declared[name].check) is None:
            return text is not None
        try:
            return None if text is None else check(text)
        except ValueError as error:
            raise UsageError(f"{name} must be {error}, not {text!r}") from None
