"""The CPU time and memory of each feature, by each way in which users call it."""
