"""Replays stored pages or a graph under any strategy, with no network and no Redis."""
