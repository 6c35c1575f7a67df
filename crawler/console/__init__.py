"""Progress and summaries, for a person or a parent process."""
