"""Readers and writers of the file formats that lsdbs shares with other programs."""
