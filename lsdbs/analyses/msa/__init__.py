"""Builds multiple sequence alignments."""
