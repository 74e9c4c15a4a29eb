"""Reads against references: every hit in detail, and the samples that tags stand for."""
