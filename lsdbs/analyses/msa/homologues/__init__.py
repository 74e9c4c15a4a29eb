"""Finds the homologues of a family in a database, and makes each sequence a profile of them."""
