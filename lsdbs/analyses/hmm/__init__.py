"""Searches with profile HMMs. lsdbs filters the pairs, and pyhmmer makes HMMER's own results."""
