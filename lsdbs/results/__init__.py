"""What the results of all analyses share: tables, provenance, HDF5 and the choice of a writer."""
