"""What the CPU kernels of all families share: vectors, and the choice of an instruction set."""

from lsdbs.kernels._native import instruction_sets

__all__ = ["instruction_sets"]
