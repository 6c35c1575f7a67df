"""Hears what a crawl in a child process reports, once it has been given a WORKER_NUMBER."""

import msgspec

from crawler.console.display import EVENT_MARK, Event


def event_in(line: bytes) -> Event | None:
    """For a line of its standard error. A killed process may leave half of one."""
    is_event = line.startswith(EVENT_MARK) and line.endswith(b"\n")
    return msgspec.json.decode(line[1:], type=Event) if is_event else None


class Listener:
    def __init__(self) -> None:
        self._error, self._last_line = "", b""

    def hear(self, line: bytes) -> Event | None:
        if not (event := event_in(line)):
            self._last_line = line
        elif event.kind == "error":
            self._error = event.text
        return event

    def cause_of(self, exit_status: int) -> str:
        last = self._last_line.decode(errors="replace").strip().removeprefix("Error: ")
        return self._error or last or f"The crawl exited with {exit_status}."
