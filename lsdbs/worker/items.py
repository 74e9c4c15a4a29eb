"""Jobs whose results are pieces that stay apart, and those among them that work through a list."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.devices import Cpu, Device
from lsdbs.worker.job import Job, Runner, Span

Arrays = Sequence[NDArray[Any]]
ItemWork = Callable[[Any, Cpu, Any], Arrays]  # given the inputs, a CPU thread and an item's parcel
ITEM_BYTES = 1 << 20  # what the result of an item of a map is taken to need, until it is known

Piece = TypeVar("Piece", bound=tuple[NDArray[Any], ...])


class PieceJob(Job[list[Piece]]):
    piece: ClassVar[Any]  # a NamedTuple of arrays

    def merge(self, results: Sequence[list[Piece]]) -> list[Piece]:
        return list(chain(*results))

    def to_arrays(self, result: list[Piece]) -> Sequence[NDArray[Any]]:
        return list(chain(*result))

    def from_arrays(self, arrays: Sequence[NDArray[Any]]) -> list[Piece]:
        step = len(self.piece._fields)
        return [self.piece(*arrays[k : k + step]) for k in range(0, len(arrays), step)]


class ItemJob(PieceJob[Piece]):
    """A job over a list of items, which may be cut between any two of them."""

    @abstractmethod
    def __init__(self, costs: NDArray[np.int64], thread_work: NDArray[Any] | None = None) -> None:
        """Each item costs a unit or more. `thread_work` is given for each, too."""
        self._thread_work = thread_work
        self._starts = np.concatenate([[0], np.cumsum(costs)])
        self.size = int(self._starts[-1])

    def boundary(self, position: int) -> int:
        return int(self._starts[np.searchsorted(self._starts, position)])

    def thread_work(self, span: Span) -> float:
        return 0 if self._thread_work is None else float(self._thread_work[self.items(span)].max())

    def items(self, span: Span) -> slice:
        return slice(*np.searchsorted(self._starts, span).tolist())


class MapJob(PieceJob[tuple[NDArray[Any], ...]]):
    """Applies a function to items, one per task. A lease's advice is the parcels of its items.

    A piece is an item's number, followed by its arrays.
    """

    pace = 100
    reported = False

    def __init__(self, inputs: object, work: ItemWork, size: int) -> None:
        self._inputs, self._work, self.size = inputs, work, size
        self._parcels: dict[int, object] = {}

    def boundary(self, position: int) -> int:
        return position

    def cut(self, span: Span, size: float) -> tuple[Span, Span]:
        return super().cut(span, 1)

    def footprint(self, span: Span) -> int:
        return span.size * ITEM_BYTES

    def heed(self, advice: dict[int, object]) -> None:
        self._parcels.update(advice)

    def runner(self, device: Device) -> Runner[list[Any]]:
        assert isinstance(device, Cpu)
        return lambda span: [
            (span.start, *self._work(self._inputs, device, self._parcels[span.start]))
        ]

    def learn(self, result: list[Any]) -> None:
        del self._parcels[result[0][0]]
