"""The text of a PDF, read in a process of its own so that no file can hang or crash a worker."""

import contextlib
import json
import resource
import sys
from importlib.util import find_spec

from crawler.processes import piped

MAX_SECONDS = 30
MAX_MEMORY = 2 << 30
MAX_CHARACTERS = 10_000_000


def can_read_pdf() -> bool:
    return find_spec("pypdfium2") is not None


async def pdf_text(body: bytes) -> tuple[str, str] | None:
    """The title and the text; None if the file is damaged, locked or past a limit."""
    async with piped(__name__) as process:
        output, _ = await process.communicate(body)
    if process.returncode:
        return None
    title, text = json.loads(output)
    return title, text


def _main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
    with contextlib.suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    from pypdfium2 import PdfDocument

    document = PdfDocument(sys.stdin.buffer.read())
    text = "\n\n".join(page.get_textpage().get_text_bounded() for page in document)
    json.dump([document.get_metadata_value("Title"), text[:MAX_CHARACTERS]], sys.stdout)


if __name__ == "__main__":
    _main()
