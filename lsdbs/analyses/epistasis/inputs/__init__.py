"""Reads a study's genotypes, phenotypes and covariates."""
