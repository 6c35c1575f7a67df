"""Crawlrank and its peers, as whole processes, on sites that nginx serves on loopback."""
