"""Talking to Redis: connections, topology, scripts and the private server."""
