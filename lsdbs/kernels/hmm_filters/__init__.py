"""Rules out the pairs of a profile HMM and a sequence that HMMER's filters would reject.

Any device finds candidates by their best ungapped segment. A CPU then takes those through the MSV,
bias and Viterbi filters. No pair that HMMER would pass is ruled out.
"""

import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels import _native
from lsdbs.kernels.devices import Cpu, Device
from lsdbs.kernels.hmm_filters.layout import Layout, Striped
from lsdbs.kernels.hmm_filters.problem import PAIR, FilterModel, Pairs, Subjects

Made = TypeVar("Made")


class Filters:
    """Holds some models in the layouts that devices ask for. All of a rank's threads share it."""

    def __init__(self, models: Sequence[FilterModel]) -> None:
        self._models, self._making = models, threading.Lock()
        self._layouts: dict[object, Any] = {}

    def candidates(self, device: Device, subjects: Subjects) -> Pairs:
        """Returns the pairs that the MSV filter may pass, by model and then by subject."""
        if isinstance(device, Cpu):
            lanes, most_rows = _native.filter_shape(device.instruction_set)
            layout = self.layout(lanes, range(1, most_rows + 1))
            pairs = np.frombuffer(_native.ungapped_candidates(device, layout, subjects), PAIR)
        else:
            from lsdbs.kernels.hmm_filters.gpu import find_candidates

            pairs = find_candidates(device.card(), self, subjects)
        keys = np.sort(pairs["model"].astype(np.int64) << 32 | pairs["subject"])
        keys = keys[np.diff(keys, prepend=-1) > 0]
        distinct = np.empty(len(keys), PAIR)
        distinct["model"], distinct["subject"] = np.divmod(keys, 1 << 32)
        return distinct

    def stages(self, cpu: Cpu, subjects: Subjects, pairs: Pairs) -> NDArray[np.uint8]:
        """Returns the `Stage` of each pair."""
        lanes, _ = _native.filter_shape(cpu.instruction_set)
        striped, stages = self._kept(Striped.of, lanes), np.empty(len(pairs), np.uint8)
        _native.filter_stages(cpu, striped, subjects, pairs.view(np.uint8), stages)
        return stages

    def layout(self, lanes: int, row_choices: Sequence[int]) -> Layout:
        return self._kept(Layout.of, lanes, row_choices)

    def _kept(self, make: Callable[..., Made], *shape: object) -> Made:
        with self._making:
            if shape not in self._layouts:
                self._layouts[shape] = make(self._models, *shape)
            made: Made = self._layouts[shape]
        return made
