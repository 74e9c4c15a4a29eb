"""Writes lists of hits as HMMER does, and in the formats of `search`."""
