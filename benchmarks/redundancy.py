"""What groups of relatives, --all-against-all and makedb's threads gain over another version."""

import shlex
import shutil
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.timing import Stopwatch, one_core, require_same_bytes, run
from lsdbs.database.reader import Database
from lsdbs.database.sequences import Kinship

_ONE_THREAD = "--threads 1 --device cpu"


def compare(stopwatch: Stopwatch, other: Path) -> None:
    """Each version searches a database that it has made itself, for raw scores."""
    program = shlex.quote(str(other))
    single = data.write("single.fasta", [next(iter(data.read("queries.fasta")))])
    searches = [("mixed.fasta", "swissprot"), (single, "swissprot")]
    searches += [(queries, data.made("strangers", _strangers())) for queries, _ in searches]
    for queries, database in searches:
        if not Path(f"{database}.other").exists():
            run(f"{program} makedb {database}.fasta -o {database}.other")
        words = f"search {queries} {database}{{}} --evalue 0.001 {_ONE_THREAD}"
        ours = f"lsdbs {words.format('')} --no-composition"
        _race(stopwatch, f"{queries} x {database}", ours, f"{program} {words.format('.other')}")

    proteins = list(data.read("subset.fasta"))
    for count in 2500, 10_000:
        chosen = data.write(
            "set.fasta", (proteins[k * len(proteins) // count] for k in range(count))
        )
        ours = f"lsdbs search {chosen} --all-against-all --no-composition {_ONE_THREAD}"
        theirs = f"{program} search {chosen} {chosen} {_ONE_THREAD}"
        _race(stopwatch, f"{count:,} proteins, all against all", ours, theirs)


def makedb(stopwatch: Stopwatch, other: Path) -> None:
    if not Path("swissprot.fasta.gz").exists():
        run("gzip --keep swissprot.fasta")
    making = "rm -rf made; {} makedb swissprot.fasta.gz -o made --threads {}"
    commands = {f"{n} threads": making.format("lsdbs", n) for n in (1, 2)}
    times = stopwatch.race(commands | {"other": making.format(shlex.quote(str(other)), 2)})
    shutil.rmtree("made")
    for name in commands:
        _show(f"makedb from gzip, {name}", times[name].seconds, times["other"].seconds)


def _strangers() -> list[data.Protein]:
    """Returns a quarter of the proteins that start a group, so that none is near another."""
    database = Database(Path("swissprot"))
    is_first = database.kinship(range(len(database.subjects))) == Kinship.STRANGER
    proteins = list(data.read("swissprot.fasta"))
    return [proteins[k] for k in np.sort(database.ordinals[is_first])[::4]]


def _race(stopwatch: Stopwatch, name: str, ours: str, theirs: str) -> None:
    with one_core():
        times = stopwatch.race({"ours": ours, "theirs": theirs})
    require_same_bytes(times.values())
    _show(name, times["ours"].seconds, times["theirs"].seconds)


def _show(name: str, ours: float, theirs: float) -> None:
    print(f"{name}: {ours:.2f} s against {theirs:.2f} s, {theirs / ours:.2f} times", flush=True)
