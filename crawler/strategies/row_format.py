"""A row of the link graph: a header, the page's links' keys, their facts, and its URL."""

import struct

# The depth that its links add (0 for a redirect), their number; when it was fetched, its depth,
# its relevance, and its server's seconds. The frontier's Lua reads the first two.
HEADER = struct.Struct("<BIdIff")
URL_END = b"\n"
"""Comes before the strategy's facts about the page itself, if it has any."""
