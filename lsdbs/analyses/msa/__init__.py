"""Multiple alignment."""
