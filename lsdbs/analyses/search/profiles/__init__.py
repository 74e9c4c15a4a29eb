"""Position-specific matrices: how they are estimated, read and written."""
