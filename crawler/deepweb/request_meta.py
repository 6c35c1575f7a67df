"""The keys of `Request.meta` by which rendering and a login tell each other of a request."""

UNSIGNED = "without_login"
FOR_PAGE = "for_page"
"""On a script's request for data: the `HostSlot` of its page."""
IS_HELD = "is_held_by_login"
"""Its answer has come, and waits while the session is checked or renewed."""
