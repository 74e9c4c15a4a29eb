"""The analyses. Each has its options, its jobs and its text formats."""
