"""The scripts in slurm/, as they are, on a real Slurm of two nodes."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import emulator
import psutil
import pytest
from running import SLOW, pieces, wait_until
from tools import ISOTYPES, PROTEINS, READS, ROOT, STUDY, command, needs, run, thorough

import lsdbs

pytestmark = thorough


class Slurm:
    def __init__(self, pid, folder):
        self._enter = ["nsenter", f"--target={pid}", "--net", "--mount", "--pid"]
        self._conf, self._first = folder / "slurm.conf", psutil.Process(pid)

    def __call__(self, *words, env=None, typed=""):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        return subprocess.run(
            [*self._enter, f"--wd={Path.cwd()}", *map(str, words)],
            env=os.environ | {"SLURM_CONF": str(self._conf), "PATH": path} | (env or {}),
            stdout=subprocess.PIPE,
            input=typed,
            text=True,
            check=True,
            timeout=60,
        ).stdout.strip()

    def task(self, number):
        """Returns the process of lsdbs that is this task of its step."""
        programs = (each for each in self._first.children(recursive=True) if each.name() == "lsdbs")
        return next(each for each in programs if each.environ()["SLURM_PROCID"] == str(number))

    def submit(self, script, *words, options=(), env=None):
        script = ROOT / f"slurm/{script}.sbatch"
        return self("sbatch", "--parsable", "--output=%j.log", *options, script, *words, env=env)

    def finish(self, job):
        """Waits for a job, and returns the states of its parts."""
        wait_until(lambda: not self("squeue", "--noheader", f"--jobs={job}"))
        return self("squeue", "--noheader", "--states=all", f"--jobs={job}", "--format=%T").split()


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    needs(shutil.which("slurmctld") and os.geteuid() == 0, "Slurm, and root to start it")
    folder = tmp_path_factory.mktemp("slurm")
    namespaces = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
    script = Path(__file__).with_name("private_slurm.sh")
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([*namespaces, script], cwd=folder, stdout=log, stderr=log) as cluster,
    ):
        try:
            wait_until(lambda: (folder / "ready").exists() or cluster.poll() is not None)
            assert cluster.poll() is None, (folder / "log").read_text()
            yield Slurm(psutil.Process(cluster.pid).children()[0].pid, folder)
        finally:
            cluster.kill()


def hosts(results):
    return [(rank["restarts"], rank["host"]) for rank in lsdbs.info(results)["ranks"]]


def test_makedb(slurm, workload):
    job = slurm.submit("makedb", workload[2].with_name("subjects.fa"), "-o", "db")
    assert slurm.finish(job) == ["COMPLETED"]
    assert lsdbs.info("db") == lsdbs.info(workload[2])


@pytest.mark.parametrize("mpi", ["mpich", "open_mpi"])
def test_a_signalled_job_requeues_and_resumes(slurm, long_search, long_wanted, mpi, request):
    if mpi == "open_mpi":
        request.getfixturevalue(mpi)
    words = *long_search[1:], "-o", "hits.h5", "--checkpoint-every", 0.05
    job = slurm.submit("search-cpu", *words, env=SLOW)
    wait_until(lambda: pieces("hits.h5"))
    slurm("scancel", "--signal=USR1", job)
    assert slurm.finish(job) == ["COMPLETED"], Path(f"{job}.log").read_text()
    assert run("export", "hits.h5").stdout == long_wanted
    assert hosts("hits.h5") == [(0, "node1"), (0, "node2"), (1, "node1"), (1, "node2")]


def test_a_cancelled_job_stays_cancelled(slurm, long_search):
    words = *long_search[1:], "-o", "hits.h5", "--checkpoint-every", 0.05
    job = slurm.submit("search-cpu", *words, env=SLOW)
    wait_until(lambda: pieces("hits.h5"))
    slurm("scancel", job)
    assert slurm.finish(job) == ["CANCELLED"]
    assert pieces("hits.h5") and not Path("hits.h5").exists()


def test_bad_input_fails_the_job(slurm, workload):
    job = slurm.submit("search-cpu", "none.fa", workload[2], "-o", "hits.h5")
    assert slurm.finish(job) == ["FAILED"]
    assert Path(f"{job}.log").read_text().count("none.fa: cannot be read") == 1


@pytest.mark.parametrize("command", ["distance", "msa", "align", "epistasis"])
def test_other_analyses(slurm, family, command):
    inputs = {"align": [READS, ISOTYPES], "epistasis": [STUDY]}.get(command, [family])
    job = slurm.submit(command, *inputs, "-o", "out.h5", options=["--nodes=2"])
    assert slurm.finish(job) == ["COMPLETED"], Path(f"{job}.log").read_text()
    assert run("export", "out.h5").stdout == run(command, *inputs).stdout
    assert hosts("out.h5") == [(0, "node1"), (0, "node2")]


def test_hmmers_programs(slurm):
    inputs = ROOT / "examples/atpase.hmm", PROTEINS
    job = slurm.submit("hmmer", "hmmsearch", "-A", "out.sto", *inputs, options=["--nodes=2"])
    assert slurm.finish(job) == ["COMPLETED"], Path(f"{job}.log").read_text()
    assert Path("out.sto").read_text() == run("search", *inputs, "--outfmt", "stockholm").stdout


def test_alignments_for_predictors(slurm):
    inputs = ROOT / "examples/queries.fasta", PROTEINS
    job = slurm.submit("a3m", *inputs, "-o", "spread", options=["--nodes=2"])
    assert slurm.finish(job) == ["COMPLETED"], Path(f"{job}.log").read_text()
    run("a3m", *inputs, "-o", "alone")
    spread, alone = (sorted(Path(each).iterdir()) for each in ("spread", "alone"))
    assert [*map(Path.read_text, spread)] == [*map(Path.read_text, alone)] and len(alone) == 4


def test_the_service(slurm, workload, wanted):
    _, queries, database, *options = workload
    log = Path(f"{(job := slurm.submit('serve', database, options=['--nodes=2']))}.log")
    wait_until(lambda: log.exists() and "with 2 ranks at http://node1:8000" in log.read_text())
    assert Path("lsdbs-token").stat().st_mode & 0o077 == 0
    token = {"LSDBS_TOKEN": Path("lsdbs-token").read_text().strip()}
    sent = slurm(*command("search", queries, *options, "--server", "node1:8000"), env=token)
    assert sent == wanted.strip()
    slurm("scancel", "--signal=USR1", job)
    assert slurm.finish(job) == ["COMPLETED"], log.read_text()


def test_gpu_nodes(slurm, workload, wanted):
    env = emulator.environment({})
    small = ["--cpus-per-task=2", "--mem-per-cpu=2G"]  # as these nodes are
    job = slurm.submit("search-gpu", *workload[1:], "-o", "hits.h5", options=small, env=env)
    assert slurm.finish(job) == ["COMPLETED"], Path(f"{job}.log").read_text()
    assert run("export", "hits.h5").stdout == wanted
    assert {device["device"] for device in lsdbs.info("hits.h5")["devices"]} == {"emulated sm_90"}


def test_an_array_requeues_only_the_signalled_part(slurm, long_search, long_wanted):
    _, queries, database, *options = long_search
    Path("queries").mkdir()
    for name in ("a.fa", "b c.fa"):
        shutil.copy(queries, f"queries/{name}")
    words = "queries", database, "out", *options, "--checkpoint-every", 0.05
    job = slurm.submit("search-array", *words, options=["--array=1-2"], env=SLOW)
    wait_until(lambda: pieces("out/b c.fa.h5"))
    slurm("scancel", "--signal=USR1", f"{job}_2")
    assert slurm.finish(job) == ["COMPLETED"] * 2
    for restarts, results in enumerate(["out/a.fa.h5", "out/b c.fa.h5"]):
        assert run("export", results).stdout == long_wanted
        assert lsdbs.info(results)["restarts"] == restarts


@pytest.mark.parametrize("plugin", ["none", "pmi2"])
def test_an_interactive_shell(slurm, workload, wanted, plugin):
    """A command runs alone there, and a step that is launched from there has its ranks."""
    search = shlex.join(map(str, ["lsdbs", *workload]))
    typed = (
        f"lsdbs --version >version; {search} -o alone.h5\n"
        f"srun --overlap --ntasks=2 --mpi=pmi2 {search} -o step.h5 </dev/null; exit\n"
    )
    shell = f"srun --ntasks=2 --mpi={plugin} --pty bash --norc"
    slurm("script", "--quiet", "--return", "--command", shell, "/dev/null", typed=typed)
    assert Path("version").read_text() == f"lsdbs {lsdbs.__version__}\n"
    for results, ranks in ("alone.h5", 1), ("step.h5", 2):
        assert run("export", results).stdout == wanted and len(hosts(results)) == ranks


def test_a_task_farm(slurm, workload, wanted):
    search = shlex.join(map(str, ["lsdbs", *workload]))
    farm = f"srun --ntasks=2 --mpi=pmi2 sh -c '{search} -o $SLURM_PROCID.tsv' 2>&1; echo $?"
    said = slurm("sh", "-c", farm)
    assert said.count("set LSDBS_MPI=0") == 1 and said.endswith("2") and not [*Path().iterdir()]
    assert slurm("sh", "-c", farm, env={"LSDBS_MPI": "0"}).endswith("0")
    assert Path("0.tsv").read_text() == Path("1.tsv").read_text() == wanted


@pytest.mark.parametrize("memory", ["--mem-per-cpu=500", "--mem=1G"])
def test_each_script_takes_the_users_memory(slurm, workload, wanted, memory):
    for script in (ROOT / "slurm").iterdir():
        slurm("sbatch", "--test-only", "--cpus-per-task=2", memory, script)
    job = slurm.submit("search-cpu", *workload[1:], "-o", "hits.tsv", options=[memory])
    assert slurm.finish(job) == ["COMPLETED"] and Path("hits.tsv").read_text() == wanted


def test_a_sites_default_plugin_is_kept():
    Path("scontrol").write_text('#!/bin/sh\necho "MpiDefault              = $DEFAULT"')
    Path("srun").write_text('#!/bin/sh\necho "$SLURM_MPI_TYPE" "$@"')
    for program in Path().iterdir():
        program.chmod(0o755)
    env = {"PATH": f"{Path.cwd()}:{Path(sys.executable).parent}:{os.environ['PATH']}"}
    scripts = [each for each in (ROOT / "slurm").iterdir() if "MPI" in each.read_text()]
    assert len(scripts) == 9
    for script in scripts:
        for default, chosen in ("cray_shasta", ""), ("none", "pmi2"), ("(null)", "pmi2"):
            said = run(script, program=["bash"], env=env | {"DEFAULT": default}).stdout
            assert said.startswith(f"{chosen} --") and "--mpi" not in said


def test_a_job_with_a_frozen_rank_requeues_and_then_ends_well(slurm, long_search, long_wanted):
    words = *long_search[1:], "-o", "hits.h5", "--checkpoint-every", 0.05
    job = slurm.submit("search-cpu", *words, env=SLOW)
    wait_until(lambda: pieces("hits.h5"))
    slurm.task(1).suspend()
    slurm("scancel", "--signal=USR1", job)
    wait_until(lambda: "resuming" in Path(f"{job}.log").read_text())
    slurm.task(1).suspend()
    assert slurm.finish(job) == ["COMPLETED"], Path(f"{job}.log").read_text()
    assert Path(f"{job}.log").read_text().count("has stopped answering") == 2
    assert run("export", "hits.h5").stdout == long_wanted and not [*Path().glob(".lsdbs-*")]
