"""Stands in for PyCUDA where that is not built."""
