"""Checks and measures the first GPU of this machine, and prints the tables for the docs."""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.gpu import inputs
from benchmarks.gpu.cudasw import time_cudasw
from benchmarks.gpu.steps import LSDBS, Steps, print_table
from benchmarks.gpu.warm_scan import Timing

_ROOT = Path(__file__).absolute().parents[2]
_SCANS = {"a batch": "batch.fasta", "one of 300 residues": "one.fasta", "one long": "long.fasta"}
_ANALYSES = {
    "search, a batch": "search batch.fasta database",
    "search, one query": "search one.fasta database",
    "search `--no-composition`": "search batch.fasta database --no-composition",
    "search `--iterations 3`": "search one.fasta database --iterations 3",
    "search `--mode global`": "search one.fasta database --mode global",
    "search, a profile HMM": "search atpase.hmm database --outfmt domtblout",
    "distance": "distance mixed.fasta",
    "msa": "msa family.fasta --method accurate",
    "msa, long proteins": "msa giants.fasta --method accurate",
    "align": "align reads.fasta amplicons.fasta --best",
    "align, long reads": "align long-reads.fasta gene.fasta --best",
    "align, a long reference": "align few-reads.fasta genome.fasta --best",
    "demux": "demux reads.fasta --primers primer.fasta --tags tags.csv -o samples",
    "epistasis": "epistasis study",
}
_TRY_EACH_KERNEL = """
from contextlib import closing
from lsdbs.kernels.selftest import TRIALS
from lsdbs.kernels.devices import Gpu
from lsdbs.kernels.gpu.discovery import find_gpus
with closing(Gpu(find_gpus().gpus[0])) as gpu:
    assert all(trial.passes(gpu, 1) for trial in TRIALS)
"""


@click.command()
@click.argument("proteins", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option(
    "--cudasw",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The folder of CUDASW++4's programs align and makedb.",
)
@click.option("--minutes", default=7.5, help="After which the remaining steps fail. [7.5]")
@click.option("--rehearse", is_flag=True, help="Tiny inputs and few tests, for an emulated card.")
def main(proteins: Path, cudasw: Path | None, minutes: float, rehearse: bool) -> None:
    """Tests the first GPU, and times each analysis on it. Exits with 1 if any step fails.

    PROTEINS is a FASTA file, which is repeated to the size of Swiss-Prot.
    """
    steps = Steps(60 * minutes)
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        _show(steps, "This machine", [*LSDBS, "info"], 0.1)
        if _show(steps, "Self-test", [*LSDBS, "selftest", "--device", "gpu"], 0.3):
            print("\n## The scan\n")
            print(inputs.write_inputs(proteins, inputs.REHEARSAL if rehearse else inputs.FULL))
            _compare_scans(steps, cudasw)
        _test(steps, ["gpu/test_trust.py"] if rehearse else ["kernels", "gpu"])
        if Path("database").exists():
            print("\n## Whole commands, in seconds")
            print_table(["analysis", "gpu", "auto", "cpu"], _time_analyses(steps))
        _sanitize(steps)
    print(f"\n{len(steps.failures)} failures in {steps.elapsed:.0f} s", *steps.failures, sep="\n")
    sys.exit(bool(steps.failures))


def _show(steps: Steps, title: str, words: list[str], share: float, **env: str) -> bool:
    print(f"\n## {title}\n", flush=True)
    if done := steps.run(title, words, share, env):
        print(done.output.decode().rstrip(), flush=True)
    return bool(done)


def _test(steps: Steps, paths: list[str]) -> None:
    words = [sys.executable, "-m", "pytest", "--quiet", "--tb=short", "-p", "no:cacheprovider"]
    words += [str(_ROOT / "tests" / path) for path in paths]
    _show(steps, "Tests", words, 0.35, LSDBS_TEST_GPU="1")


def _sanitize(steps: Steps) -> None:
    print("\n## compute-sanitizer\n")
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "bin")
    if not (tool := shutil.which("compute-sanitizer", path=f"{os.environ['PATH']}:{toolkit}")):
        print("It is not installed.")
        return
    for check in "memcheck", "racecheck":
        words = [tool, "--tool", check, "--error-exitcode", "1", sys.executable, "-c"]
        if steps.run(check, [*words, _TRY_EACH_KERNEL], 0.15, excuse=b"Device not supported"):
            print(f"{check} finds nothing.", flush=True)


def _compare_scans(steps: Steps, cudasw: Path | None) -> None:
    paths, ours = list(_SCANS.values()), {}
    for device in "gpu", "auto":
        words = [sys.executable, "-m", "benchmarks.gpu.warm_scan", device, "database", *paths]
        if not (done := steps.run(f"the scan with --device {device}", words, 0.15)):
            return
        ours[device] = [Timing(*fields) for fields in json.loads(done.output)]
    theirs, rows = time_cudasw(steps, cudasw, paths) if cudasw else {}, []

    for (name, path), gpu, auto in zip(_SCANS.items(), *ours.values(), strict=True):
        if gpu.scores != auto.scores:
            steps.fail(f"{name}: the scan finds other scores with --device auto")
        row = [name, f"{1e3 * gpu.seconds:,.1f}", f"{1e3 * gpu.host_seconds:,.1f}"]
        row += [f"{gpu.cells / each.seconds / 1e12:.3g}" for each in (gpu, auto)]
        if peer := theirs.get(path):
            lists = zip(gpu.scores, peer.scores, strict=True)
            same = sum(own == other[: len(own)] for own, other in lists)
            row += [f"{gpu.cells / peer.seconds / 1e12:.3g}", f"{peer.seconds / gpu.seconds:.2f}"]
            row += [f"{same} of {len(gpu.scores)}"]
        rows.append(row)
    header = ["queries", "gpu, ms", "of that on the host, ms", "gpu, TCUPS", "auto, TCUPS"]
    header += ["CUDASW++4, TCUPS", "gpu / CUDASW++4", "lists with its scores"] * bool(theirs)
    print_table(header, rows)


def _time_analyses(steps: Steps) -> Iterator[list[str]]:
    """Every device has to give the same bytes."""
    for name, words in _ANALYSES.items():
        row, outputs = [name], set()
        for device in "gpu", "auto", "cpu":
            shutil.rmtree("samples", ignore_errors=True)
            command = [*LSDBS, *words.split(), "--device", device]
            done = steps.run(f"{name} with --device {device}", command, 0.1)
            row.append(f"{done.seconds:.2f}" if done else "failed")
            if done:
                outputs.add((done.output, *map(Path.read_bytes, sorted(Path().glob("samples/*")))))
        if len(outputs) > 1:
            steps.fail(f"{name}: the devices give different bytes")
        yield row


main(prog_name="scripts/check-gpu")
