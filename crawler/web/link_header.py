"""The `Link` header of RFC 8288."""

import re
from collections.abc import Iterator

_LINK = re.compile(r"""<([^<>]*+)>((?:[^,"<]++|"(?:[^"\\]++|\\.)*+")*+)""")
_PARAMETER = re.compile(r""";\s*+([\w*-]++)\s*+=\s*+(?:"((?:[^"\\]++|\\.)*+)"|'?([^;']*+))""")


def links_in_header(header: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each target with its parameters. One with an `anchor` is about another resource."""
    for href, rest in _LINK.findall(header):
        parameters: dict[str, str] = {}
        for name, quoted, bare in _PARAMETER.findall(rest):
            parameters.setdefault(name.lower(), quoted or bare.strip())
        if "anchor" not in parameters:
            yield href, parameters
