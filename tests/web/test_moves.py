"""What comes into scope when a seed redirects."""

import pytest

from crawler.web.moves import Move
from crawler.web.scope import AUTO, Scope
from crawler.web.sign_in import is_sign_in_page, is_sign_in_url
from crawler.web.urls import parse_url
from tests.support.servers import prose


def url(text):
    return parse_url(f"https://{text}")


@pytest.mark.parametrize(
    ("seed", "target", "folder"),
    [
        ("tea.org/help/api/", "tea.org/help/api", "/help/api/"),
        ("tea.org/help/api/", "docs.tea.org/help/api", "/help/api/"),
        ("tea.org/help/api/", "hosting.net/v2/help/api", "/v2/help/api/"),
        ("tea.org/help/api/", "tea.org/manual/start.html", "/manual/"),
        ("tea.org/help/api/", "tea.org/help/", None),
        ("tea.org/help/", "tea.org/", None),
        ("tea.org/help/", "help.tea.org/", "/"),
        ("tea.org/", "tea.com/en/offers", "/"),
        ("tea.org/", "leaves.com/de/", "/"),
        ("tea.org/", "platform.com/@leaves", "/@leaves/"),
        ("tea.org/", "platform.com/tea/posts", "/tea/"),
        ("tea.org/", "platform.com/company/leaves", "/company/leaves/"),
        ("tea.org/", "platform.com/profile.php?id=7", None),
        ("tea.org/blog/", "platform.com/users/leaves", "/users/leaves/"),
    ],
)
def test_a_moved_seed_stands_for_no_more_than_it_did(seed, target, folder):
    seeds_folder = Scope(AUTO).folder_of(url(seed))
    assert Move(url(seed), url(target)).folder_for(seeds_folder) == folder


@pytest.mark.parametrize(
    ("target", "is_gate"),
    [
        ("accounts.bigco.com/", True),
        ("bigco.com/users/sign_in", True),
        ("bigco.com/start?client_id=4", True),
        ("bigco.com/?next=https%3A%2F%2Ftea.org%2F", True),
        ("bigco.com/authors/", False),
        ("bigco.com/blog/login-tips", False),
    ],
)
def test_a_sign_in_url(target, is_gate):
    assert is_sign_in_url(url(target), url("tea.org/")) == is_gate


def test_a_password_box_alone_makes_no_sign_in_page():
    box = b"<input type='password'>"
    assert is_sign_in_page(["BigCo"], "Welcome back", box)
    assert not is_sign_in_page(["BigCo"], prose(1, 400), box)
