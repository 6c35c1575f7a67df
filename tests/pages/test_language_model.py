"""The language model's cache."""

from functools import cache

from crawler.pages import language_model
from crawler.pages.language_model import load_identifier

GERMAN = "Das ist eine kurze Seite über Hunde."


def test_the_model_is_unpacked_once_and_works_with_a_damaged_cache_or_none(tmp_path, monkeypatch):
    unpacked = cache(language_model._unpacked)
    monkeypatch.setattr(language_model, "_unpacked", unpacked)

    def unpackings():
        assert load_identifier().classify(GERMAN)[0] == "de"
        return sum(unpacked.cache_info()[:2])

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert [unpackings(), unpackings()] == [1, 1]
    [moves] = tmp_path.rglob("moves")
    moves.write_bytes(moves.read_bytes()[:1000])
    assert [unpackings(), unpackings()] == [2, 2]
    monkeypatch.setenv("XDG_CACHE_HOME", str(moves))  # No folder can be made in a file.
    assert unpackings() == 3
