"""Keywords for text boxes: cutting them from text, and choosing which to try next.

A common word finds what has been found before, and a rare one finds little. Where the best lie
depends on the site, so words are put in bands by their share of the results so far, and the
bands that have lately found the most are drawn from.
"""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct

from crawler.pages.words import cut_chinese, is_han, is_unspaced, split_words, without_digits

MAX_WORDS, MAX_TEXT = 8000, 30_000
# Band 0 has the words of over half the results, band 1 of over a quarter, and so on.
BANDS, LIKELIEST_BAND = 11, 6
# Until it is tried, a band is taken to find FALL times less for each step from the likeliest.
# That belief weighs as much as TRUST queries. GREED is how much a better band is preferred.
FALL, TRUST, GREED, MEMORY = 0.6, 20, 8, 0.95
# A list of results shows little of each, so it counts for less than the pages themselves.
LIST_WEIGHT = 0.1
SHORTEST_WORD, LONGEST_WORD = 3, 24


def words_of(text: str) -> Counter[str]:
    """Those that are worth typing into a search box."""
    words: Counter[str] = Counter()
    for run in split_words(without_digits(text[:MAX_TEXT].lower())):
        for word in cut_chinese(run) if is_unspaced(run) else [run]:
            if is_han(word):
                if len(word) > 1 or word == run:
                    words[word] += 1
            elif SHORTEST_WORD <= len(word) <= LONGEST_WORD:
                words[word] += 1
    return words


def seed_words(typed: str | None) -> list[str]:
    """Commas separate phrases; without any, spaces separate words."""
    parts = re.split(r"[,;，；、\r\n]", (typed or "").lstrip("\ufeff").strip())
    parts = parts if len(parts) > 1 else parts[0].split()
    return list(dict.fromkeys(filter(None, (part.strip(" \t\"'") for part in parts))))


class Vocabulary(Struct):
    """Of one template."""

    seeds: list[str]
    counts: dict[str, float] = {}
    results: float = 0
    used: set[str] = set()
    usual_gain: float = 0
    gains: dict[int, tuple[float, float]] = {}
    """What each band's words have lately found, and what any word found at those times."""

    def learn(self, words: dict[str, int], results: int, new: int) -> None:
        """From a list of results, of which some are new."""
        share = LIST_WEIGHT * new / results
        self._count({word: min(n, results) * share for word, n in words.items()}, results * share)

    def read(self, words: Iterable[str]) -> None:
        """From the page of one result."""
        self._count(dict.fromkeys(words, 1), 1)

    def _count(self, words: dict[str, float], results: float) -> None:
        self.results += results
        for word, count in words.items():
            if word not in self.used:
                self.counts[word] = self.counts.get(word, 0) + count
        if len(self.counts) > MAX_WORDS:
            self.counts = dict(Counter(self.counts).most_common(MAX_WORDS * 3 // 4))

    def reward(self, band: int, new: int) -> None:
        # All bands find less and less, so each is compared with what is usual at the time.
        self.usual_gain = 0.85 * self.usual_gain + 0.15 * new if self.usual_gain else new
        found, usual = self.gains.get(band, (0, 0))
        self.gains[band] = (MEMORY * found + new, MEMORY * usual + self.usual_gain)

    def draw(self, count: int, given: int, rng: random.Random) -> list[tuple[str, int | None]]:
        """Words with their bands. The user's, which are the first `given` seeds, go first."""
        bands = defaultdict(list)
        for word, found in self.counts.items():
            bands[min(int(math.log2(max(self.results / found, 1))), BANDS - 1)].append(word)
        drawn: list[tuple[str, int | None]] = []
        seeds = [(place, word) for place, word in enumerate(self.seeds) if word not in self.used]
        while len(drawn) < count and (seeds or bands):
            band = None
            if seeds and (seeds[0][0] < given or not bands or not drawn):
                word = seeds.pop(0)[1]
            else:
                hopes = [self._hope(each) ** GREED for each in bands]
                band = rng.choices(list(bands), hopes)[0]
                word = bands[band].pop(rng.randrange(len(bands[band])))
                if not bands[band]:
                    del bands[band]
            self.counts.pop(word, None)
            if word not in self.used:
                self.used.add(word)
                drawn.append((word, band))
        return drawn

    def _hope(self, band: int) -> float:
        found, usual = self.gains.get(band, (0, 0))
        weight = TRUST * (self.usual_gain + 0.1)
        return (found + weight * FALL ** abs(band - LIKELIEST_BAND)) / (usual + weight)
