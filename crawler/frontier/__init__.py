"""The Redis side: queues, hosts, leases and the job record."""
