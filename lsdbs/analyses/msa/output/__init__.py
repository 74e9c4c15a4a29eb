"""The formats that an alignment is written in."""
