"""HDF5 is not left to meet a full disk or a signal by itself."""

import signal
from pathlib import Path

import numpy as np
import pytest
from tools import QUERIES, refusal, run

from lsdbs.results import files
from lsdbs.results.deferring_file import DeferringFile


@pytest.mark.parametrize("part", [0, 0.01, 0.1, 0.4, 0.7, 0.99])
def test_a_disk_that_fills_at_any_point_gives_one_line(database, part):
    words = "search", QUERIES, database, "--evalue", "inf", "--checkpoint-every", 0, "-q", "-o"
    run(*words, "whole.h5")
    limit = ["prlimit", f"--fsize={int(part * Path('whole.h5').stat().st_size)}"]
    line = refusal(*words, "hits.h5", launcher=limit)
    assert "hits.h5: cannot be written: File too large" in line
    assert list(Path().iterdir()) == [Path("whole.h5")]


def test_what_could_not_be_written_reads_back():
    with DeferringFile(Path("file")) as file:
        for place, data in [(2, b"abcd"), (4, b"XYZ")]:
            file.seek(place)
            assert file.write(data) == len(data)
            file.failure = OSError()
        file.seek(1)
        assert file.readinto(found := bytearray(7)) == 7
    assert found == b"\0abXYZ\0" and Path("file").read_bytes() == b"\0\0abcd"


def test_a_signal_waits_until_hdf5_has_returned(monkeypatch, capfd, request):
    def write(self, data, write=DeferringFile.write):
        signal.raise_signal(signal.SIGUSR1)
        return write(self, data)

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGUSR1, before))
    with pytest.raises(KeyboardInterrupt), files.create("table.h5") as edit:
        monkeypatch.setattr(DeferringFile, "write", write)
        with edit() as file:
            file.create_dataset("table/column", data=np.arange(10_000))
            rows = len(file["table/column"])
    assert rows == 10_000 and capfd.readouterr().err == "" and not any(Path().iterdir())
