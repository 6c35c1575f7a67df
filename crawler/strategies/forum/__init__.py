"""Learns which of a host's URL patterns lead to threads (after Wang 2008 and Jiang 2012)."""
