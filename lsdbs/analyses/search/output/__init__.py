"""The formats that hits are written in."""
