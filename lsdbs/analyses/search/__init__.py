"""Protein queries against a database."""
