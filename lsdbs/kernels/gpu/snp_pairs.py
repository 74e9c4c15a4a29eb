"""Tests pairs of SNPs on a GPU, which keeps all the genotypes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.card import Card, naming_failure
from lsdbs.kernels.gpu.compiler import SNP_PAIRS
from lsdbs.kernels.gpu.structs import SNP_LAUNCH, SNP_THREADS, filled
from lsdbs.kernels.snp_pairs import FINDING, TALLY, Outcome, Request, geometry


def test_tiles(card: Card, request: Request) -> Outcome:
    with naming_failure():
        return _launch(card, request, tuning.FIRST_ROOM if request.floor else request.area)


def _launch(card: Card, request: Request, room: int) -> Outcome:
    genotypes, blocks = request.genotypes, min(len(request.tiles), card.blocks * tuning.PAIR_BLOCKS)
    arrays: dict[str, NDArray[Any]] = {
        "planes": genotypes.transposed,
        "places": genotypes.places,
        "geometry": geometry(),
        "list": request.snps,
        "tiles": request.tiles,
        "tally": np.zeros(len(TALLY) + 1, np.int64),
    }
    arguments: dict[str, float] = {
        **dict.fromkeys(SNP_LAUNCH.names or (), 0),
        **{name: card.put(name, array) for name, array in arrays.items()},
        "case_words": genotypes.case_words,
        "words": genotypes.planes.shape[2],
        "tile_count": len(request.tiles),
        "least_distance": request.least_distance,
        "floor": request.floor,
        "screens": request.screens,
        "findings": (findings := card.reserve("found", room * FINDING.itemsize)),
        "room": room,
        "snp_count": len(genotypes.planes),
        "blocks": blocks,
    }
    card.launch(SNP_PAIRS, blocks, SNP_THREADS, filled(SNP_LAUNCH, arguments))
    card.wait()
    tally = card.get(int(arguments["tally"]), len(TALLY) + 1, np.int64)
    if (found := int(tally[-1])) > room:
        return _launch(card, request, found)
    return Outcome(card.get(findings, found, FINDING), tally[:-1])
