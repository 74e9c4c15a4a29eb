"""Tests pairs of SNPs on a GPU, which keeps all the genotypes."""

import numpy as np

from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.card import Card, Launch
from lsdbs.kernels.gpu.kernel import Kernel
from lsdbs.kernels.gpu.structs import POINTER, RESULTS, struct
from lsdbs.kernels.snps import FINDING, GEOMETRY, TALLY, Outcome, Request, areas, geometry
from lsdbs.kernels.snps.trials import SNP_PAIRS

# As in snp_pairs.cu and ../problem.hpp.
THREADS = 128
LAUNCH = struct(
    *RESULTS,
    (POINTER, "planes totals places"),
    ("i4", "case_words words samples"),
    (POINTER, "geometry list tiles"),
    ("i8", "tile_count least_distance"),
    ("f8", "floor"),
    ("i4", "screens covariate_count"),
    (POINTER, "covariates findings"),
    ("i8", "findings_room"),
    (POINTER, "tally"),
    ("i8", "snp_count blocks parts"),
)
KERNEL = Kernel("snps/gpu/snp_pairs.cu", LAUNCH, GEOMETRY.itemsize, SNP_PAIRS)


def variants(architecture: int, shared_bytes: int) -> list[Kernel]:
    return [KERNEL]


def test_tiles(card: Card, request: Request) -> Outcome:
    genotypes, parts = request.genotypes, -(-int(areas(request.tiles).max()) // THREADS)
    blocks = min(len(request.tiles) * parts, card.multiprocessors * tuning.PAIR_BLOCKS)
    arguments: dict[str, float] = {
        **dict.fromkeys(LAUNCH.names or (), 0),  # for what only a CPU uses
        **card.put(planes=genotypes.transposed, places=genotypes.places, geometry=geometry()),
        **card.put(list=request.snps, tiles=request.tiles),
        "case_words": genotypes.case_words,
        "words": genotypes.planes.shape[2],
        "tile_count": len(request.tiles),
        "least_distance": request.least_distance,
        "floor": request.floor,
        "screens": request.screens,
        "snp_count": len(genotypes.planes),
        "blocks": blocks,
        "parts": parts,
    }
    launch = Launch(KERNEL, blocks, THREADS, arguments, {"tally": 8 * (len(TALLY) + 1)})
    findings = card.run(launch, FINDING, request.area, sure=0 if request.floor else request.area)
    return Outcome(findings, card.get("tally", len(TALLY), np.int64))
