import random

import pytest

from crawler.deepweb.forms.words import words_of as form_words
from crawler.deepweb.markup import words_in
from crawler.pages.passages import words_of as passage_words
from crawler.pages.words import cut_chinese, split_words
from crawler.results.search.words import terms_of as search_terms
from crawler.topics.terms import terms_of as topic_terms


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It's price_min, 3.5km", "It s price min 3 5km"),
        ("cafe\u0301 noir", "cafe\u0301 noir"),
        ("ज्वालामुखी फटा।", "ज्वालामुखी फटा"),
        ("用Python写、火山が噴火", "用 Python 写 火山が噴火"),
        ("화산이 폭발", "화산이 폭발"),
        ("a\ud800b", "a b"),
    ],
)
def test_where_words_end(text, words):
    assert split_words(text) == words.split()


def test_only_the_han_of_a_run_is_cut():
    assert cut_chinese("中国的历史について") == ["中国", "的", "历史", "について"]
    assert {"科学", "中国科学院"} <= set(cut_chinese("中国科学院", overlapping=True))


def test_every_feature_finds_the_same_words():
    words = ["lava", "größe", "вулкан", "ज्वालामुखी", "بُرْكَان", "எரிமலை", "גַּעַשׁ"]
    chance = random.Random(0)
    for _ in range(200):
        chosen = chance.sample(words, chance.randint(1, len(words)))
        text = "".join(word + chance.choice([*" _-,/。\n\xa0", " (", "… "]) for word in chosen)
        assert passage_words(text) == list(form_words(text)) == words_in(text).split() == chosen
        assert len(topic_terms(text)) == len(search_terms(text)) == len(chosen)


def test_ascii_is_split_as_it_would_be_among_other_text():
    chance = random.Random(0)
    for _ in range(500):
        text = "".join(map(chr, chance.choices(range(128), k=30)))
        assert split_words(f"{text} é") == [*split_words(text), "é"]
