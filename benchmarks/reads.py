"""Reads: the isotypes of PaSWAS beside parasail, long reads, and tags beside cutadapt."""

import random
import shutil
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from xopen import xopen

import lsdbs
from benchmarks.timing import Stopwatch, one_core, peak_megabytes, require, run
from lsdbs.analyses.reads.batch import ReadFile
from lsdbs.formats.alphabet import reverse_complement

_PRIMER = "CATGCTGCCTCCCGTAGGAGT"
_SIMULATED_READS = 20_000


def isotypes(stopwatch: Stopwatch, reads: Path, references: Path) -> None:
    with xopen(reads) as file:
        Path("reads.fa").write_text(text := file.read())
    Path("reads-10.fa").write_text(text * 10)
    given = ReadFile(references).whole()
    named = list(zip(given.names, given.letters, strict=True))
    _write_fasta("isotypes.fa", named)
    _write_fasta("strands.fa", named + [(f"{n}-", reverse_complement(s)) for n, s in named])
    parasail = "parasail_aligner -x -d -M 5 -X 3 -o 5 -e 5 -t 1 -b 1000 -f reads.fa < strands.fa"
    align = "lsdbs align reads.fa isotypes.fa -q"
    with one_core():
        times = stopwatch.race(
            {
                "lsdbs, table": f"{align} > hits.tsv",
                "lsdbs, table with a checkpoint": f"{align} -o hits.tsv",
                "lsdbs, SAM": f"{align} --outfmt sam > hits.sam",
                "parasail, SAM": f"{parasail} -a sw_trace_scan_profile_16 -O SAM -g out.sam",
                "parasail, scores alone": f"{parasail} -a sw_scan_profile_16 -g out.csv",
            }
        )
    for name, measured in times.items():
        print(f"{name}: {measured.seconds:.1f} s")
    for name in ("reads.fa", "reads-10.fa"):
        command = f"lsdbs align {name} isotypes.fa -q --threads 1"
        print(f"{name}: {peak_megabytes(command)[1]:.0f} MB")
    best = lsdbs.align("reads.fa", "isotypes.fa", best=True, rank_by="base_score", min_base_score=4)
    print(dict(Counter(name[:3] for name in best["reference"])))


def long_reads(stopwatch: Stopwatch) -> None:
    rng = random.Random(0)
    genome = _dna(rng, 50_000)
    _write_fasta("long.fa", [("long", genome)])
    starts = [rng.randrange(45_000) for _ in range(32)]
    _write_fasta("noisy.fa", [(f"r{k}", _noisy(rng, genome[k : k + 5000], 0.1)) for k in starts])
    for words in ("long.fa long.fa", "noisy.fa long.fa --best"):
        with one_core():
            seconds = stopwatch.race({"": (command := f"lsdbs align -q {words}")})[""].seconds
            print(f"{words}: {seconds:.1f} s, {peak_megabytes(command)[1]:.0f} MB")


def recovery(stopwatch: Stopwatch) -> None:
    """A tenth of the reads have a tag of no sample, and are wrong if they get one."""
    for (count, length, apart), rate in product([(9, 12, 7), (48, 8, 4)], (0.02, 0.06)):
        rng = random.Random(0)
        tags = _tags(rng, count, length, apart)
        Path("tags.csv").write_text("".join(f"s{k},{tag}\n" for k, tag in enumerate(tags)))
        _write_fasta("primer.fa", [("primer", _PRIMER)])
        _write_fasta("adapters.fa", [(f"s{k}", tag + _PRIMER) for k, tag in enumerate(tags)])
        _write_fasta("tagged.fa", list(_tagged(rng, tags, rate)))
        demux = "lsdbs demux -q tagged.fa --primers primer.fa --tags tags.csv -o out"
        commands = {"lsdbs": demux, "looser": f"{demux} --tag-errors {length // 5 + 1}"}
        for errors in (0.1, 0.15, 0.2):
            words = f"-e {errors} -g ^file:adapters.fa --revcomp --no-index"
            commands[f"cutadapt -e {errors}"] = f"cutadapt {words} -o out/{{name}}.fasta tagged.fa"
        print(f"\n{count} tags of {length}, {rate:.0%} errors")
        for name, command in commands.items():
            shutil.rmtree("out", ignore_errors=True)
            Path("out").mkdir()
            with one_core():
                seconds = run(command).seconds
            right, wrong = _count_right(count)
            recovered = right / (0.9 * _SIMULATED_READS)
            print(f"{name}: {recovered:.2%} recovered, {wrong} wrong, {seconds:.1f} s")


def many_tags(stopwatch: Stopwatch) -> None:
    """Times the start, with one read, and the rate, for ever more random tags on one core."""
    _write_fasta("primer.fa", [("primer", _PRIMER)])
    for count, length in (96, 12), (10_000, 12), (10_000, 24):
        rng = random.Random(0)
        tags = list(dict.fromkeys(_dna(rng, length) for _ in range(2 * count)))[:count]
        Path("tags.csv").write_text("".join(f"s{k},{tag}\n" for k, tag in enumerate(tags)))
        _write_fasta("one.fa", (reads := list(_tagged(rng, tags, 0.02)))[:1])
        _write_fasta("many.fa", reads * 5)
        demux = "lsdbs demux -q {}.fa --primers primer.fa --tags tags.csv -o {}/$$"
        with one_core(), TemporaryDirectory(dir=".") as folder:
            times = stopwatch.race({name: demux.format(name, folder) for name in ("one", "many")})
        rate = 5 * len(reads) / times["many"].seconds
        print(f"{count} tags of {length}: start {times['one'].seconds:.1f} s, {rate:,.0f} reads/s")


def _tags(rng: random.Random, count: int, length: int, apart: int) -> list[str]:
    """Any two differ in at least `apart` places."""
    tags: list[str] = []
    while len(tags) < count:
        tag = _dna(rng, length)
        if all(sum(map(str.__ne__, tag, other)) >= apart for other in tags):
            tags.append(tag)
    return tags


def _tagged(rng: random.Random, tags: list[str], rate: float) -> Iterator[tuple[str, str]]:
    for k in range(_SIMULATED_READS):
        sample = rng.randrange(len(tags))
        name, tag = (f"s{sample}", tags[sample]) if k % 10 else ("none", _dna(rng, len(tags[0])))
        read = _noisy(rng, tag + _PRIMER + _dna(rng, 200), rate)
        yield f"{name}_{k}", reverse_complement(read) if rng.random() < 0.5 else read


def _count_right(samples: int) -> tuple[int, int]:
    files = {f"s{k}": Path(f"out/s{k}.fasta").read_text() for k in range(samples)}
    right = sum(text.count(f">{sample}_") for sample, text in files.items())
    require(right > 0, "no read was assigned")
    return right, sum(text.count(">") for text in files.values()) - right


def _dna(rng: random.Random, length: int) -> str:
    return "".join(rng.choices("ACGT", k=length))


def _noisy(rng: random.Random, letters: str, rate: float) -> str:
    """Substitutions, insertions and deletions are equally likely."""

    def changed(letter: str) -> str:
        return rng.choice([rng.choice("ACGT".replace(letter, "")), letter + _dna(rng, 1), ""])

    return "".join(changed(letter) if rng.random() < rate else letter for letter in letters)


def _write_fasta(name: str, records: list[tuple[str, str]]) -> None:
    Path(name).write_text("".join(f">{title}\n{letters}\n" for title, letters in records))
