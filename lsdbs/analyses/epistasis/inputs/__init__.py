"""Genotypes, phenotypes, covariates and lists, as a study has them on disk."""
