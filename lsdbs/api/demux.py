from collections.abc import Callable
from functools import partial
from typing import Any

from lsdbs.analyses.reads.batch import MOST_READS, Batch, ReadFile
from lsdbs.analyses.reads.demux.design import Design
from lsdbs.analyses.reads.demux.files import SampleFiles
from lsdbs.analyses.reads.demux.job import DemuxJob
from lsdbs.analyses.reads.letters import encode
from lsdbs.analyses.reads.stream import can_resume, resume, run_batches
from lsdbs.api.calls import run_analysis
from lsdbs.formats.extensions import check_output_folder
from lsdbs.formats.files import PathLike
from lsdbs.formats.folders import anchor, whole_folder
from lsdbs.formats.records import SequenceSource, as_file
from lsdbs.master.master import CHECKPOINT_SECONDS, Master
from lsdbs.master.progress import unwatched
from lsdbs.options import naming_keywords


@naming_keywords()
def demux(
    reads: SequenceSource,
    output: PathLike,
    *,
    tags: PathLike,
    primers: SequenceSource | None = None,
    reverse_primers: SequenceSource | None = None,
    primer_errors: int | None = None,
    tag_errors: int | None = None,
    checkpoint_every: float = CHECKPOINT_SECONDS,
    threads: int | None = None,
    device: str = "auto",
    memory: int | str | None = None,
    progress: Callable[[float], None] | None = None,
) -> dict[str, Any]:
    """Sorts reads by the tag beside their primer into a file for each sample, in a folder.

    The options are those of `lsdbs demux`. Returns the count of `reads`, that of each of the
    `samples`, those of the `unassigned` by reason, and the names of the samples' `files`.
    """
    arguments = dict(locals())

    def lead(master: Master) -> dict[str, Any]:
        path = as_file(reads, "reads", qualities=True)
        forward = None if primers is None else as_file(primers, "primers")
        reverse = None if reverse_primers is None else as_file(reverse_primers, "reverse_primers")
        inputs = [path, tags, *filter(None, [forward, reverse])]
        check_output_folder(output, inputs, "sample")
        design = Design.read(forward, reverse, tags, primer_errors, tag_errors)
        source = ReadFile(path)
        ending = ".fastq" if source.has_qualities else ".fasta"

        def job_for(batch: Batch) -> Callable[[Design], DemuxJob]:
            return partial(DemuxJob, reads=encode(batch, "dna", source.name, both_strands=True))

        with (
            master.producing(anchor(output, ending), checkpoint_every * can_resume(path)),
            whole_folder(output, ending, inputs) as folder,
        ):
            resume(master, path, design.identity())
            master.share(design)
            files = SampleFiles(folder, design)
            run_batches(master, source, MOST_READS, job_for, files.write, progress or unwatched)
            return files.finish()

    return run_analysis(lead, arguments)
