"""Estimates, reads and writes position-specific scoring matrices (PSSMs)."""
