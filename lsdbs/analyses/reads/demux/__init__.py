"""Sorts reads into samples by the tag beside their primer."""
