import pytest

from crawler.pages.directives import directives_in


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("noindex max-snippet:-1", {"noindex"}),
        ("max-image-preview: large NOFOLLOW, max-snippet:20 noindex", {"noindex", "nofollow"}),
        ("max-image-preview:none", set()),
        ("unavailable_after: 25 Jun 2030 15:00:00 PST noindex", {"noindex"}),
        ("unavailable_after: Tuesday, 25-Jun-30 15:00:00 GMT, nofollow", {"nofollow"}),
        ("otherbot: noindex max-snippet:5, crawlrank: nofollow", {"nofollow"}),
    ],
)
def test_a_directive_with_a_value_hides_no_other(value, expected):
    assert directives_in([value], "crawlrank") == expected
