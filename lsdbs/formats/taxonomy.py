"""Reads NCBI's tree of taxa from nodes.dmp."""

import re
from array import array
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lsdbs.errors import LsdbsError
from lsdbs.formats.files import PathLike, describe, read_lines

Taxa = NDArray[np.int64]

_NODE = re.compile(r'\s*"?([0-9]{1,18})[\s|,;"]+([0-9]{1,18})(?:[\s|,;"]|$)')


def find_nodes(path: PathLike) -> PathLike:
    """Returns the path of nodes.dmp, given that file or the folder of NCBI's taxdump."""
    return Path(path, "nodes.dmp") if Path(path).is_dir() else path


class Taxonomy:
    def __init__(self, path: PathLike) -> None:
        self.name, numbers = describe(path), array("q")
        for number, line in read_lines(path):
            if node := _NODE.match(line):
                numbers.extend(map(int, node.groups()))
            elif numbers and any(map(str.isalnum, line)):
                raise LsdbsError(f"{self.name}: line {number}: expected a taxon and its parent")
        if not numbers:
            raise LsdbsError(f"{self.name}: is not nodes.dmp: no line has a taxon and its parent")
        taxa, parents = np.array(numbers).reshape(-1, 2).T
        self.taxa = np.union1d(taxa, parents)
        self._parents = np.arange(len(self.taxa))  # as places among the taxa
        self._parents[self.taxa.searchsorted(taxa)] = self.taxa.searchsorted(parents)

    def with_descendants(self, taxa: Taxa) -> Taxa:
        """Returns the taxa and all below them. Each step looks twice as far up as the last."""
        inside, ancestors = np.isin(self.taxa, taxa), self._parents
        for _ in range(len(self.taxa).bit_length()):
            inside, ancestors = inside | inside[ancestors], ancestors[ancestors]
        return np.union1d(taxa, self.taxa[inside])
