"""Looking into a job's frontier and steering it, for the commands and the dashboard."""
