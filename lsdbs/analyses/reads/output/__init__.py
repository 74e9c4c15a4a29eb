"""The formats that hits of reads are written in."""
