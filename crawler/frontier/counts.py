"""How far a job has come. Whoever shows that needs nothing else of the frontier."""

from msgspec import Struct


class Counts(Struct, frozen=True):
    """The URLs of a whole job."""

    waiting: int = 0
    processing: int = 0
    done: int = 0
    failed: int = 0
    skipped: int = 0
    too_deep: int = 0
    signposts: int = 0
    """How many of `done` were redirects or sitemaps."""
    seeds: int = 0
    judged: int = 0
    """Pages that have been given a relevance."""
    on_topic: int = 0
    appraised: int = 0
    """Requests under the strategy `content`, and those of them that gave new content."""
    new_content: int = 0
    fertile_hosts: int = 0
    """Hosts that have work and may still give new content, and those that have run dry."""
    dry_hosts: int = 0

    @property
    def has_run_dry(self) -> bool:
        return bool(self.dry_hosts) and not self.fertile_hosts
