"""Tests each pair of SNPs of a case/control study for interaction."""
