"""Python and Lua must agree on names, since in Lua a field that is missing is only nil.

In Lua, a table that comes from Python or goes to it always has the variable name that MESSAGES
gives it, and a script's arguments are `args`. So its fields can be read off the source.
"""

import re
import typing

import pytest

from crawler.frontier import messages
from crawler.frontier.budget import BudgetAccount
from crawler.frontier.handover import UnknownNameView
from crawler.frontier.job import AutoThrottle, SlotRules
from crawler.frontier.notices import PaceNotice
from crawler.frontier.outbox import OutboxMessage
from crawler.frontier.partition import ScriptWithStatus
from crawler.frontier.roster import Presence, WorkerView
from crawler.frontier.rules import PartitionRules, RecrawlRules
from crawler.frontier.scripts import RecrawlTotals
from crawler.frontier.shared_pace import Company, HostUse
from crawler.frontier.views import GroupView, HostView, RankedUrl, UrlView
from crawler.pages.fingerprint import Fingerprint
from crawler.pages.wording import Wording
from crawler.state.duplicates import OriginalPage
from crawler.state.forms import Round
from crawler.state.refresh import RefreshState
from crawler.state.restoring import Logged
from crawler.strategies.content.messages import LinkGroup, PageSample
from crawler.web.cookies import Cookie
from crawler.web.urls import Url
from tests.support.lua import FILES, SCRIPTS, code_of

MESSAGES = {
    "account": BudgetAccount,
    "claimed": messages.Lease,
    "company": Company,
    "ended_round": Round,
    "enrolment": messages.Enrolment,
    "extra": messages.Extra,
    "fetch_status": messages.FetchStatus,
    "group_view": GroupView,
    "handover": messages.Handover,
    "host_use": HostUse,
    "host_answer": messages.HostAnswer,
    "host_view": HostView,
    "notice": PaceNotice,
    "original": OriginalPage,
    "outcome": messages.Outcome,
    "page_sample": PageSample,
    "presence": Presence,
    "recrawl": RecrawlRules,
    "refresh_state": RefreshState,
    "request_sent": messages.RequestSent,
    "robots": messages.RobotsReport,
    "rules": PartitionRules,
    "seen": messages.Seen,
    "slot_rules": SlotRules,
    "throttle_rules": AutoThrottle,
    "status": messages.PartitionStatus,
    "totals": RecrawlTotals,
    "unknown_name": UnknownNameView,
    "url_view": UrlView,
    "wait": messages.Wait,
    "waiting_url": RankedUrl,
    "wording": Wording,
    "worker_view": WorkerView,
}
# These are lists in Lua, which names their items as it unpacks them.
TUPLES = {"cookie": Cookie, "fingerprint": Fingerprint, "outbox_message": OutboxMessage, "url": Url}
TUPLES |= {"logged": Logged, "link_group": LinkGroup}
# outcomes.lua adds these.
ONLY_IN_LUA = {"extra": {"trap", "tier", "handed_down", "off_topic_hops", "is_repeated"}}
# Stored with the rules, though no script needs them.
ONLY_IN_PYTHON = {"rules": {"form_queries"}, "recrawl": {"policy"}}

ALL_LUA = "\n".join(FILES.values())


def python_fields(message):
    return getattr(message, "__struct_fields__", None) or getattr(message, "_fields", ())


def lua_fields(variable, text):
    """Those in `variable.field` and in `variable = { field = ... }`."""
    code = code_of(text)
    fields = set(re.findall(rf"\b{variable}\.(\w+)", code))
    for constructor in re.findall(rf"\b{variable} = (\{{[^{{}}]*)", code):
        fields.update(re.findall(r"[{,]\s*(\w+) =(?!=)", constructor))
    return fields


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.__name__)
def test_a_script_reads_exactly_its_arguments(script):
    text = FILES[script.file]
    assert lua_fields("args", text) == set(python_fields(script))
    assert ("with_status(" in text) == issubclass(script, ScriptWithStatus)
    assert f"Arguments: {script.__name__} in {script.__module__.rpartition('.')[2]}.py" in text


def test_no_module_reads_a_scripts_arguments():
    assert [file for file, text in FILES.items() if "/lib/" in file and "ARGV" in text] == []


@pytest.mark.parametrize("variable", MESSAGES)
def test_a_message_has_the_same_fields_on_both_sides(variable):
    in_lua = lua_fields(variable, ALL_LUA) | ONLY_IN_PYTHON.get(variable, set())
    assert in_lua == {*python_fields(MESSAGES[variable]), *ONLY_IN_LUA.get(variable, ())}


@pytest.mark.parametrize("variable", TUPLES)
def test_a_tuple_is_unpacked_in_its_order(variable):
    unpackings = re.findall(rf"local ([\w, ]+) = unpack\((?:\w+\.)?{variable}\)", ALL_LUA)
    assert unpackings
    for names in (tuple(each.split(", ")) for each in unpackings):
        assert names == TUPLES[variable]._fields[: len(names)]


def test_every_message_that_a_script_takes_or_returns_is_checked():
    def reachable(annotation):
        inner = typing.get_args(annotation)
        if isinstance(annotation, type) and python_fields(annotation):
            yield annotation
            hints = typing.get_type_hints(annotation)
            inner = [hints[name] for name in python_fields(annotation)]
        for each in inner:
            yield from reachable(each)

    roots = [root for script in SCRIPTS for root in (script, script.__orig_bases__[0])]
    found = {message for root in roots for message in reachable(root)}
    assert found - {*SCRIPTS, *MESSAGES.values(), *TUPLES.values()} == set()


@pytest.mark.parametrize(
    ("field", "values"),
    [
        ("result", {*messages.Result}),
        ("task", {*messages.Task}),
        ("role", {*messages.Role, "cash"}),
    ],
)
def test_lua_compares_only_with_values_that_exist(field, values):
    compared = set(re.findall(rf"\b{field} [=~]?= '(\w+)'", ALL_LUA))
    assert compared and compared <= values


def test_the_states_of_a_url_have_the_same_numbers():
    in_lua = re.findall(r"(\w+) = (\d+)", FILES["frontier/lua/lib/url_state.lua"])
    assert in_lua == [(state.name, str(state.value)) for state in messages.UrlState]
