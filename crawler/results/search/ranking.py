"""Which pages answer a question, and how well."""

from collections.abc import Iterable

from tantivy import Occur, Query, Schema

from crawler.results.search.question import Question
from crawler.results.search.words import Terms

FIELD_WEIGHTS = {"title": 0.6, "text": 1.0, "rest": 0.1, "anchors": 0.5}
RUN_WEIGHT = 1.5
"""Of words that stand side by side as they were typed."""
ALL_WORDS_WEIGHT = 0.5
IMPORTANCE_WEIGHT = 0.2


def lift_of(importance: float) -> float:
    """What BM25 is multiplied by. It levels off, or a home page would answer every question."""
    return 1 + IMPORTANCE_WEIGHT * importance / (importance + 1)


def query_of(schema: Schema, question: Question, host: list[str] | None) -> Query:
    def anywhere(terms: Terms) -> Query:
        return _any(
            Query.boost_query(_in_field(schema, field, terms), weight)
            for field, weight in FIELD_WEIGHTS.items()
        )

    def within(sites: list[list[str]]) -> Query:
        each = (_all(Query.term_query(schema, "site", part) for part in site) for site in sites)
        return Query.const_score_query(_any(each), 0)

    words = [anywhere(word) for word in question.words]
    needed = [anywhere(phrase) for phrase in question.phrases]
    bonuses = [Query.boost_query(anywhere(run), RUN_WEIGHT) for run in question.runs]
    if len(words) > 1:
        bonuses.append(Query.boost_query(_all(words), ALL_WORDS_WEIGHT))
    if needed:
        bonuses += words
    elif words:
        needed = [_any(words)]
    elif question.sites:
        needed, bonuses = [Query.all_query()], []
    else:
        return Query.empty_query()
    needed += [within(sites) for sites in (question.sites, [host] if host else []) if sites]
    clauses = [(Occur.Must, each) for each in needed] + [(Occur.Should, each) for each in bonuses]
    return Query.boolean_query(clauses)


def _in_field(schema: Schema, field: str, terms: Terms) -> Query:
    if len(terms) == 1:
        return Query.term_query(schema, field, terms[0], "freq")
    return Query.phrase_query(schema, field, list(terms))


def _any(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _all(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])
