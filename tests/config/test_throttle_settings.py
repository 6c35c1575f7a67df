import pytest
from scrapy.settings import Settings

from crawler.addon import DEFAULTS
from crawler.config.settings import read_config, tidy_settings
from crawler.errors import CrawlError
from crawler.frontier.job import AutoThrottle, Politeness, SlotRules
from crawler.jobs.stricter import no_laxer


def politeness(**given):
    settings = Settings(DEFAULTS | given)
    tidy_settings(settings)
    return Politeness(**read_config(settings).politeness)


def test_slots_and_autothrottle_become_rules_of_the_job():
    slots = '{"a": {"delay": "1m", "randomize_delay": true}, "b": {"concurrency": 2, "jitter": 0}}'
    rules = politeness(DOWNLOAD_SLOTS=slots, AUTOTHROTTLE_ENABLED="yes", RANDOMIZE_DOWNLOAD_DELAY=1)
    assert rules.slots == {"a": SlotRules(60, None, 0.5), "b": SlotRules(None, 2, 0)}
    assert (rules.autothrottle, rules.jitter) == (AutoThrottle(5, 60, 1), 0.5)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("DOWNLOAD_SLOTS", {"a": 1}, r"\['a'\] is not a dictionary"),
        ("DOWNLOAD_SLOTS", {"a": {"dealy": 1}}, "dealy.*delay"),
        ("DOWNLOAD_SLOTS", {"a": {"concurrency": 0}}, "concurrency.*from 1"),
        ("AUTOTHROTTLE_TARGET_CONCURRENCY", 0, "above 0"),
        ("AUTOTHROTTLE_MAX_DELAY", "soon", "a time"),
    ],
)
def test_a_mistake_is_named(name, value, words):
    with pytest.raises(CrawlError, match=f"{name}.*{words}"):
        politeness(**{name: value})


def test_a_newcomer_can_only_make_them_stricter():
    agreed = Politeness(slots={"slow": SlotRules(9)}, autothrottle=AutoThrottle(5, 60, 2))
    wanted = Politeness(slots={"fast": SlotRules(0, 8), "new": SlotRules(3)})
    granted = no_laxer(wanted, agreed)
    assert granted.slots == {"slow": SlotRules(9), "fast": SlotRules(1, 1), "new": SlotRules(3)}
    assert granted.autothrottle == agreed.autothrottle and no_laxer(agreed, agreed) == agreed
