"""Tests pairs of SNPs on a GPU, which keeps all the genotypes."""

import numpy as np

from lsdbs.kernels.gpu import tuning
from lsdbs.kernels.gpu.card import Card, Launch
from lsdbs.kernels.gpu.context import naming_failure
from lsdbs.kernels.gpu.structs import SNP_LAUNCH, SNP_THREADS
from lsdbs.kernels.gpu.variants import SnpKernel
from lsdbs.kernels.snps.problem import FINDING, TALLY, Outcome, Request, areas, geometry


@naming_failure()
def test_tiles(card: Card, request: Request) -> Outcome:
    genotypes, parts = request.genotypes, -(-int(areas(request.tiles).max()) // SNP_THREADS)
    blocks = min(len(request.tiles) * parts, card.multiprocessors * tuning.PAIR_BLOCKS)
    arguments: dict[str, float] = {
        **dict.fromkeys(SNP_LAUNCH.names or (), 0),  # for what only a CPU uses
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
    launch = Launch(SnpKernel(), blocks, SNP_THREADS, arguments, {"tally": 8 * (len(TALLY) + 1)})
    findings = card.run(launch, FINDING, request.area, sure=0 if request.floor else request.area)
    return Outcome(findings, card.get("tally", len(TALLY), np.int64))
