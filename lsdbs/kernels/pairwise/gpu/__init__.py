"""Pairwise alignment on a GPU, all of which is done by variants of the kernel in scan.cu."""

from lsdbs.kernels.pairwise.gpu.kernels import variants

__all__ = ["variants"]
