"""A join that reads a whole table for each row goes unnoticed until a job is large."""

from crawler.results.exports import broken_links, threads
from crawler.results.exports.scratch import scratch_database


def tables_read_whole(schema, query, *values):
    with scratch_database(schema) as db:
        steps = [step for *_, step in db.execute(f"EXPLAIN QUERY PLAN {query}", values)]
    return [step.split()[1] for step in steps if step.startswith("SCAN")]


def test_a_threads_next_pages_are_found_by_an_index():
    assert tables_read_whole(threads._SCHEMA, threads._ONWARD, b"") == []


def test_the_mentions_of_a_broken_link_are_found_by_an_index():
    assert tables_read_whole(broken_links._SCHEMA, broken_links._ROWS) == ["verdicts"]
