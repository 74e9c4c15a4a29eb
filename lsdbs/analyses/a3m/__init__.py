"""Makes the alignments that structure predictors take, for proteins and for complexes."""
