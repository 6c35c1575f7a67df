"""Simulated power cuts: files lose all that no fsync has covered.

Run as a module, it is `crawlrank` with a journal of its syncs. The journal goes by the calls to the
system, and not by what Crawlrank believes of them.
"""

import contextlib
import json
import os
import signal
import stat
import sys
from pathlib import Path

JOURNAL = "syncs.jsonl"
FILES = ("crawls/*/*.warc.gz", "crawls/*/*.pages.jsonl", "crawls/*/job.json", "feed-*.jsonl")


class Power:
    def __init__(self, bench):
        bench.make_tests_importable()
        self.command = (sys.executable, "-m", __name__, "crawl", "generic")
        self.dropped = 0
        self._folder = bench.folder

    def cut(self, workers, rng):
        """Of what was not synced, a file keeps nothing, a part, or as many zeros."""
        for worker in workers:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(worker.popen.pid, signal.SIGKILL)
        for worker in workers:
            worker.popen.wait()
        sizes, names = self._synced()
        for path in self._files():
            size, safe = path.stat().st_size, sizes.get(path.stat().st_ino, 0)
            if (path.parent.stat().st_ino, path.name) not in names:
                self.dropped += size
                path.unlink()
            elif safe < size:
                self.dropped += size - safe
                os.truncate(path, rng.choice([safe, safe, rng.randrange(safe, size)]))
                if rng.random() < 0.3:
                    os.truncate(path, size)
        # What has survived is on the disk.
        with (self._folder / JOURNAL).open("w") as journal:
            for path in {*self._files(), *(path.parent for path in self._files())}:
                journal.write(_entry_for(path))

    def _files(self):
        return sorted(path for pattern in FILES for path in self._folder.glob(pattern))

    def _synced(self):
        sizes, names, journal = {}, set(), self._folder / JOURNAL
        for line in journal.read_text().split("\n")[:-1] if journal.exists() else ():
            inode, covered = json.loads(line)
            if isinstance(covered, list):
                names.update((inode, name) for name in covered)
            else:
                sizes[inode] = covered
        return sizes, names


def _entry_for(file):
    """Of a path or a descriptor."""
    status = os.stat(file)  # noqa: PTH116
    covered = os.listdir(file) if stat.S_ISDIR(status.st_mode) else status.st_size  # noqa: PTH208
    return json.dumps([status.st_ino, covered]) + "\n"


def _journal_syncs():
    journal = os.open(Path(JOURNAL), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    fsync = os.fsync

    def journalled(descriptor):
        entry = _entry_for(descriptor)  # What is written during a sync may not be covered by it.
        fsync(descriptor)
        os.write(journal, entry.encode())

    os.fsync = journalled


if __name__ == "__main__":
    from crawler.__main__ import main

    _journal_syncs()
    main()
