"""`export pages --since`."""

import json
import random

import pytest

from crawler.errors import CrawlError
from tests.support.exporting import StoredJob
from tests.support.servers import prose


def at(day):
    return f"2030-01-{day:02}T00:00:00.000Z"


def page(words):
    return f"<title>{words}</title><p>{prose(words, 40)}.</p>"


def exported(job, **options):
    job.export("pages", to := job.folder.parent / "pages.jsonl", "jsonl", **options)
    return {row["url"][9:]: row for row in map(json.loads, to.read_text().splitlines())}


def test_each_url_that_differs_comes_once(tmp_path):
    job = StoredJob(tmp_path / "job")
    for name in ("same", "edited", "gone", "spoilt", "back"):
        job.add(f"http://h/{name}", page(name), at=at(1))
    job.add("http://h/copy", page("gone"), at=at(2), junk="duplicate", duplicate_of="http://h/gone")
    for day, words in ((4, "first"), (5, "second")):
        job.add("http://h/edited", page(words), at=at(day), change="changed")
    job.add("http://h/gone", status=404, at=at(4), change="gone")
    job.add("http://h/back", status=404, at=at(4), change="gone")
    job.add("http://h/back", page("again"), at=at(5), change="new")
    job.add("http://h/spoilt", "Sorry", at=at(4), change="changed", junk="soft_404")
    job.add("http://h/junk", "Sorry", at=at(4), change="new", junk="soft_404")
    job.add("http://h/new", page("new"), at=at(4), change="new")

    rows = exported(job, since="2030-01-03")
    changes = {"edited": "changed", "back": "changed", "gone": "gone", "new": "new"}
    assert {n: row["change"] for n, row in rows.items()} == changes | {
        "copy": "new",
        "spoilt": "gone",
    }
    assert prose("second", 40) in rows["edited"]["text"]
    assert (rows["gone"]["status"], rows["gone"]["text"]) == (404, "")
    rows = exported(job, since="2030-01-03", all=True)
    assert {n: row["change"] for n, row in rows.items()} == changes | {
        "junk": "new",
        "spoilt": "changed",
    }
    assert exported(job, since="2030-01-06") == {}
    with pytest.raises(CrawlError, match="--since"):
        exported(job, since="")


@pytest.mark.parametrize("seed", range(2))
def test_an_earlier_export_and_the_differences_make_the_present_one(tmp_path, seed):
    rng, job, standing, earlier = random.Random(seed), StoredJob(tmp_path / "job"), set(), {}
    job.add("http://h/", page("home"), at=at(1))
    for day in range(2, 8):
        for name in rng.sample("abcdefgh", 3):
            url, change = f"http://h/{name}", "changed" if name in standing else "new"
            if name in standing and rng.random() < 0.4:
                job.add(url, status=404, at=at(day), change="gone")
                standing.remove(name)
            else:
                junk = "soft_404" if rng.random() < 0.2 else None
                job.add(url, page(f"{name}{day}"), at=at(day), change=change, junk=junk)
                standing.add(name)
        earlier[day] = {name: row["text"] for name, row in exported(job).items()}
    for day in (2, 4, 6):
        # From before that export too, as when cron's windows overlap.
        rows = exported(job, since=at(day - rng.randrange(2) + 1))
        texts = earlier[day] | {name: row["text"] for name, row in rows.items()}
        assert {name: text for name, text in texts.items() if text} == earlier[7]
