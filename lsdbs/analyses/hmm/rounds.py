"""Builds the models of query sequences, searches with them, and iterates as jackhmmer does."""

from collections.abc import Iterator, Sequence, Set
from functools import partial

import numpy as np

from lsdbs.analyses.hmm.alignment import Alignment
from lsdbs.analyses.hmm.building import Query, Seed, as_text, build_model
from lsdbs.analyses.hmm.hits import Hit, HitList, model_label
from lsdbs.analyses.hmm.models import Batch, Model
from lsdbs.analyses.hmm.options import Options
from lsdbs.analyses.hmm.passes import Passes
from lsdbs.analyses.hmm.ranking import Ranking
from lsdbs.master.memory import require_memory
from lsdbs.master.progress import Progress, stage

_NODE_SECONDS = 1e-4  # to calibrate a model
_SEED_BYTES = 6  # for each cell of an alignment, in all of its copies


class _Course:
    """Holds the rounds of one query so far."""

    def __init__(self, query: Query) -> None:
        self.query, self.rounds, self._included = query, list[HitList](), set[str]()

    def seed(self, memory: int) -> Seed:
        """Returns what the model of the next round is built from."""
        if not self.rounds:
            return Seed(np.frombuffer(self.query.letters.encode(), np.uint8)[None])
        alignment = Alignment(self.rounds[-1], has_query=True)
        what = f"a model from the {alignment.rows:,} aligned rows of {self.query.label.name[:80]}"
        needed = _SEED_BYTES * alignment.rows * alignment.width
        require_memory(memory, needed, what, "give --seq_limit, or a lower --incE")
        rows = np.concatenate([page.letters for page in alignment.pages()])
        return Seed(rows, alignment.reference.tobytes().decode())

    def add(self, hit_list: HitList, most_rounds: int, model_text: str) -> None:
        before, included, rows, new = self._included, set(), 1, 0
        for hit in hit_list.hits():
            if hit.is_included:
                included.add(hit.target.name)
                rows += sum(domain.is_included for domain in hit.domains)
                new += hit.target.name not in before
        converged = not new and rows <= (self.rounds[-1].summary.aligned_rows if self.rounds else 1)
        summary = hit_list.summary._replace(
            letters=self.query.letters,
            round=len(self.rounds) + 1,
            is_last=converged or len(self.rounds) + 1 == most_rounds,
            has_converged=converged,
            new_targets=new,
            included_targets=len(included),
            aligned_rows=rows,
            model_text=model_text,
        )
        self.rounds.append(HitList(summary, partial(_with_changes, hit_list, before)))
        self._included = set() if summary.is_last else included


def _with_changes(hit_list: HitList, before: Set[str]) -> Iterator[Hit]:
    for hit in hit_list.hits():
        yield hit._replace(change=hit.is_included - (hit.target.name in before))


def search_with_sequences(
    passes: Passes,
    queries: Sequence[Query],
    options: Options,
    keeps_models: bool,
    progress: Progress,
) -> Iterator[HitList]:
    """Yields all rounds of one query after another. In each round, the queries share a pass."""
    master, most_rounds = passes.master, options.chosen["-N"] or 1
    courses = active = list(map(_Course, queries))
    for done in range(most_rounds):
        labels, binaries = [course.query.label for course in active], list[bytes]()
        lengths = np.array([label.length for label in labels])
        master.map(
            partial(build_model, options),
            lambda number, own=active: own[number].seed(master.memory),  # type: ignore[misc]
            (_NODE_SECONDS * lengths).tolist(),
            lambda _, arrays, own=binaries: own.append(arrays[0].tobytes()),  # type: ignore[misc]
        ).wait()
        models = [Model(label, "") for label in labels]
        ranking = Ranking(options, models, np.arange(len(models)), master.scratch)
        batch = Batch(b"".join(binaries), int(lengths.sum()), options)
        part = stage(progress, done / most_rounds, (done + 1) / most_rounds)
        hit_lists = ranking.hit_lists(labels, *passes.run(batch, lengths, ranking, 0, part))
        if not options.iterates:
            yield from hit_lists
            return
        for course, hit_list, binary in zip(active, hit_lists, binaries, strict=True):
            label = model_label(course.query.label, done + 1)
            course.add(hit_list, most_rounds, as_text(binary, label) if keeps_models else "")
        if not (active := [course for course in active if not course.rounds[-1].summary.is_last]):
            break
    for course in courses:
        yield from course.rounds
