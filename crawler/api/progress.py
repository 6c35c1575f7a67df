"""A crawl's progress bar, in a terminal or a notebook. A thread of the crawl's own draws it."""

import html
import sys
import threading
from typing import TYPE_CHECKING, Any, ClassVar

from crawler.console.display import Progress, ProgressLine, live_line, progress_row
from crawler.console.terminal import unless_closed

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live


class Bar:
    """This one shows nothing."""

    def show(self, progress: Progress) -> None:
        pass

    def note(self, text: str) -> None:
        pass

    def close(self, summary: str) -> None:
        pass


def bar_for(is_wanted: bool) -> Bar:
    """Call it in the caller's thread, by which a notebook knows the cell."""
    if is_wanted and hasattr(ipython_shell(), "kernel"):
        return NotebookBar()
    # While a bar is live, sys.stderr is a stand-in that also knows whether it is a terminal.
    return TerminalBar() if is_wanted and sys.stderr and sys.stderr.isatty() else Bar()


def ipython_shell() -> Any:
    """None outside IPython, which is never imported here."""
    return (module := sys.modules.get("IPython")) and module.get_ipython()


class NotebookBar(Bar):
    """Plain HTML, which needs no widgets."""

    def __init__(self) -> None:
        self._line, self._notes = ProgressLine(), list[str]()
        display = sys.modules["IPython.display"].display
        self._output = display(self._forms("<progress></progress>", ""), raw=True, display_id=True)

    def show(self, progress: Progress) -> None:
        bar = f'<progress value="{progress.ended}" max="{progress.total}"></progress>'
        self._output.update(self._forms(bar, self._line.describe(progress)), raw=True)

    def note(self, text: str) -> None:
        self._notes = [*self._notes[-4:], text]
        self._output.update(self._forms("<progress></progress>", ""), raw=True)

    def close(self, summary: str) -> None:
        self._notes += filter(None, [summary])
        self._output.update(self._forms("", ""), raw=True)

    def _forms(self, bar: str, line: str) -> dict[str, str]:
        notes = "\n".join(self._notes)
        markup = f"<pre>{html.escape(notes)}</pre>" if notes else ""
        return {
            "text/html": f"{markup}{bar} {html.escape(line)}",
            "text/plain": f"{notes}\n{line}".strip(),
        }


class TerminalBar(Bar):
    """All crawls of a program share one live area, and what the program prints goes above it."""

    _rows: ClassVar[dict["TerminalBar", "RenderableType"]] = {}
    _live: ClassVar["Live | None"] = None
    _turn = threading.RLock()

    def __init__(self) -> None:
        self._line = ProgressLine()

    def show(self, progress: Progress) -> None:
        with self._turn, unless_closed():
            self._rows[self] = progress_row(progress, self._line.describe(progress))
            self._draw()

    def note(self, text: str) -> None:
        with unless_closed():
            print(text, file=sys.stderr)

    def close(self, summary: str) -> None:
        with self._turn, unless_closed():
            if self._rows.pop(self, None):
                self._draw()
        if summary:
            self.note(summary)

    @staticmethod
    def _draw() -> None:
        from rich.console import Group

        if not TerminalBar._live:
            TerminalBar._live = live_line(takes_stdout=bool(sys.stdout and sys.stdout.isatty()))
        TerminalBar._live.update(Group(*TerminalBar._rows.values()), refresh=True)
        if not TerminalBar._rows:
            live, TerminalBar._live = TerminalBar._live, None
            live.stop()
