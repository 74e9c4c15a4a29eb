"""The formats of text that hits are written in."""
