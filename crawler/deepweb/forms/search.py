"""The choice of a form's queries, after Madhavan et al. (2008). It knows no Redis and no HTTP.

It goes in rounds: `next_round` gives some queries, and `learn` takes their answers. Templates of
one input are tested first, and informative ones are extended. The rest of a round goes to the
templates and next pages that have lately found the most.
"""

import itertools
import random
from collections.abc import Iterable, Mapping

from msgspec import Struct

from crawler.deepweb.forms.answers import Answer
from crawler.deepweb.forms.form import Binding, Form, Kind, digest
from crawler.deepweb.forms.templates import QueryResult, Template, Verdict, combinations, verdict_on
from crawler.deepweb.forms.typed import halves_of
from crawler.deepweb.forms.words import Vocabulary

ROUND, BATCH = 16, 8
MAX_INPUTS, MAX_TEMPLATES, MAX_SEEN, MAX_VALUES = 3, 100, 100_000, 2000
# A template with only empty results gets more tests, up to this many.
TESTS, MOST_TESTS, MOST_WORD_TESTS = 6, 18, 40
MAX_STALE_PAGES = 5


class Query(Struct):
    href: str
    template: int
    binding: Binding = {}
    band: int | None = None
    after: int | None = None
    """For a further page: the signature of the one before."""
    hope: int = 0
    stale: int = 0


class Search(Struct):
    form: Form
    seeds: list[str]
    given: int = 0
    """How many of the seeds are the user's."""
    templates: list[Template] = []
    under_way: list[Query] = []
    pages: list[Query] = []
    results: dict[int, QueryResult | None] = {}
    """By the digest of each query made. None if it had no answer."""
    sizes: dict[int, dict[str, int]] = {}
    """The most results that each value of each input has had."""
    links: set[int] = set()
    lines: set[int] = set()
    most_results: int = 0
    together: int = 0
    """How many inputs beside the required ones are being tried together."""

    @property
    def kept(self) -> list[str]:
        good = (t for t in self.templates if t.verdict is Verdict.INFORMATIVE)
        useful = (t for t in good if t.found or (t.inputs and not t.base))
        return ["+".join(map(self.form.name_of, t.inputs)) or "no input" for t in useful]

    def next_round(self, room: int) -> list[str]:
        """Up to `room` URLs that have not been asked for. If there are none, the form is done."""
        room = min(room, ROUND)
        rng = random.Random(len(self.results))
        while room > 0:
            self._test(room, rng)
            self._harvest(room, rng)
            if self.under_way or not self._grow():
                break
        return [query.href for query in self.under_way]

    def learn(self, answers: Mapping[str, Answer]) -> None:
        """Ends the round. `answers` go by URL, and lack the queries that were never answered."""
        for query in self.under_way:
            if answer := answers.get(query.href):
                self._take(query, answer)
            elif query.after is None:
                self.templates[query.template].note(query.binding, 0, 0)
        self.under_way = []
        for template in self.templates:
            if template.verdict is Verdict.INFORMATIVE and not template.is_extended:
                self._extend(template)

    def read(self, words: list[str]) -> None:
        """Takes the words of a page that a query has led to."""
        for template in self.templates:
            if template.vocabulary:
                template.vocabulary.read(words)
                template.is_spent = False

    def _take(self, query: Query, answer: Answer) -> None:
        template, items = self.templates[query.template], set(answer.links)
        new = len(items - self.links)
        # Results without links, as a timetable's, are told apart by their text.
        if len(self.links) + new < 8 or len(self.lines) > 8 * len(self.links):
            items.update(answer.lines)
            new += len(set(answer.lines) - self.lines)
        for seen, more in ((self.links, answer.links), (self.lines, answer.lines)):
            seen.update(more if len(seen) < MAX_SEEN else ())
        size, signature = len(items), sum(items)
        self.results[digest(query.href)] = QueryResult(size, signature)
        self.most_results = max(self.most_results, len(answer.links) or size)
        if template.vocabulary and new:
            template.vocabulary.learn(answer.words, size, new)
        stale = 0 if new else query.stale + 1
        if answer.next_page and size and signature != query.after and stale < MAX_STALE_PAGES:
            turn = Query(answer.next_page, query.template, after=signature, hope=new, stale=stale)
            self.pages.append(turn)
        if query.after is not None:
            template.found += new
            return
        template.note(query.binding, size, new)
        if template.vocabulary and query.band is not None:
            template.vocabulary.reward(query.band, new)
        is_cut_short = size >= max(0.8 * self.most_results, 2) and not answer.next_page
        for index, value in query.binding.items():
            sizes, each = self.sizes.setdefault(index, {}), self.form.inputs[index]
            sizes[value] = max(sizes.get(value, 0), size)
            if each.kind is Kind.RANGE and is_cut_short and len(each.values) < MAX_VALUES:
                each.values += [half for half in halves_of(value) if half not in each.values]
                template.is_spent = False

    def _test(self, room: int, rng: random.Random) -> None:
        for number, template in enumerate(self.templates):
            if template.verdict is not Verdict.UNTESTED or len(self.under_way) >= room:
                continue
            results = [each for key in template.tests if (each := self.results[key])]
            parent = self.results.get(self._key(template.base)) if template.base else None
            verdict = verdict_on(results, parent)
            most = MOST_WORD_TESTS if template.vocabulary else MOST_TESTS
            is_clear = sum(result.size > 2 for result in results) > 1
            enough = TESTS if is_clear or verdict is Verdict.INFORMATIVE else most
            count = min(enough - len(template.tests), TESTS, room - len(self.under_way))
            waiting = len(self.under_way)
            if count > 0:
                self._ask(number, count, rng)
            if len(self.under_way) == waiting:
                results = [each for key in template.tests if (each := self.results[key])]
                template.verdict = verdict_on(results, parent)

    def _harvest(self, room: int, rng: random.Random) -> None:
        self.pages.sort(key=lambda page: -page.hope)
        live = [(t.gain, n) for n, t in enumerate(self.templates) if t.is_live]
        best = max((gain for gain, _ in live), default=0)
        self._turn_pages(room, best / 2)
        best = max([best, *(query.hope for query in self.under_way)])
        for gain, number in sorted(live, reverse=True):
            count = min(BATCH, room - len(self.under_way))
            if count > 0 and (gain >= best / 2 or not self.under_way):
                self.templates[number].is_spent = not self._ask(number, count, rng)
        if not self.under_way:
            self._turn_pages(room, 0)

    def _turn_pages(self, room: int, least_hope: float) -> None:
        while self.pages and self.pages[0].hope >= least_hope and len(self.under_way) < room:
            self._send(self.pages.pop(0))

    def _ask(self, number: int, count: int, rng: random.Random) -> int:
        template, sent = self.templates[number], 0
        for binding, band in self._candidates(template, count, rng):
            query = Query(self.form.href_of(binding), number, binding, band)
            if template.verdict is Verdict.UNTESTED and digest(query.href) not in template.tests:
                template.tests.append(digest(query.href))
            if (sent := sent + self._send(query)) == count:
                break
        return sent

    def _send(self, query: Query) -> bool:
        if is_new := digest(query.href) not in self.results:
            self.results[digest(query.href)] = None
            self.under_way.append(query)
        return is_new

    def _candidates(
        self, template: Template, count: int, rng: random.Random
    ) -> Iterable[tuple[Binding, int | None]]:
        values = {index: self._values(index) for index in template.inputs}
        if template.verdict is Verdict.UNTESTED:
            values |= {index: [value] for index, value in template.base.items()}
        if template.vocabulary:
            (box,) = self._boxes(template.inputs)
            others = itertools.cycle(combinations(values | {box: [""]}, rng) or [{}])
            words = template.vocabulary.draw(count, self.given, rng)
            return [(next(others) | {box: word}, band) for word, band in words]
        bindings = combinations(values, rng)
        # Values that have had many results go first, since they may have more behind them.
        bindings.sort(key=lambda binding: -self._promise(binding, bool(template.base)))
        return ((binding, None) for binding in bindings)

    def _promise(self, binding: Binding, by_size: bool) -> float:
        promise = 1.0
        for index, value in binding.items():
            size = self.sizes.get(index, {}).get(value)
            if size is not None and self.most_results:
                promise *= 0.1 + min(size / self.most_results if by_size else size, 1)
            elif self.form.inputs[index].kind is Kind.TYPED:  # The likeliest are listed first.
                promise /= 1 + self.form.inputs[index].values.index(value) // 4
        return promise

    def _values(self, index: int) -> list[str]:
        if self.form.inputs[index].kind is not Kind.TEXT:
            return self.form.inputs[index].values
        good = [word for word, size in self.sizes.get(index, {}).items() if size]
        return list(dict.fromkeys([*good, *self.seeds[: self.given or 12]]))

    def _grow(self) -> bool:
        """Adds templates when all others have had their turn. Returns whether it did."""
        before = len(self.templates)
        if any(each.verdict is Verdict.UNTESTED or each.is_live for each in self.templates):
            return True
        for template in list(self.templates):
            if template.verdict is Verdict.INFORMATIVE:
                self._extend(template)
        required = [index for index in self.form.choices if self.form.inputs[index].required]
        optional = [i for i in self.form.choices if i not in required and not self._is_dropped(i)]
        while len(self.templates) == before and self.together < len(optional) + 1:
            # Inputs that give nothing alone may be required without saying so.
            mute = [i for i in optional if not self._is_informative(i)]
            size = self.together + (not required)
            size = size if size <= MAX_INPUTS else len(mute)
            if not (required and self.kept):
                for some in itertools.islice(itertools.combinations(mute, size), 12):
                    if required or some:
                        self._add(Template(sorted([*required, *some])))
            self.together += 1
        if len(self.templates) == before and not required and self._boxes(optional):
            self._add(Template([]))  # Many a search lists everything if its box is left empty.
        return len(self.templates) > before

    def _extend(self, parent: Template) -> None:
        """Once the templates of its size have been judged, and only if it has found something."""
        if any(t.verdict is Verdict.UNTESTED and not t.base for t in self.templates):
            return
        optional = [index for index in parent.inputs if not self.form.inputs[index].required]
        if parent.is_extended or not parent.best or (parent.base and not parent.found):
            return
        parent.is_extended = True
        for index in self.form.choices if len(optional) < MAX_INPUTS else ():
            if index not in parent.inputs and not self._is_dropped(index):
                self._add(Template(sorted([*parent.inputs, index]), parent.best))

    def _add(self, template: Template) -> None:
        is_new = all(each.inputs != template.inputs for each in self.templates)
        if is_new and len(self.templates) < MAX_TEMPLATES:
            boxes = self._boxes(template.inputs)
            if len(boxes) == 1 and not template.base:
                template.vocabulary = Vocabulary(self.seeds)
            self.templates.append(template)

    def _is_dropped(self, index: int) -> bool:
        """Whether varying it alone has left the results as they were."""
        return any(
            each.verdict is Verdict.SAME and set(each.inputs) - each.base.keys() == {index}
            for each in self.templates
        ) and not self._is_informative(index)

    def _is_informative(self, index: int) -> bool:
        return any(t.verdict is Verdict.INFORMATIVE and index in t.inputs for t in self.templates)

    def _boxes(self, inputs: list[int]) -> list[int]:
        return [index for index in inputs if self.form.inputs[index].kind is Kind.TEXT]

    def _key(self, binding: Binding) -> int:
        return digest(self.form.href_of(binding))
