"""All that is to be checked and measured on a GPU. scripts/check-gpu runs it."""
