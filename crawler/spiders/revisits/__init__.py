"""What `generic` does in a job that revisits."""
