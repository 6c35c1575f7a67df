"""py3langid's model, unpacked once into the user's cache.

Unpacking takes half a second and 100 MB. The unpacked files are mapped, which takes a few
milliseconds, and all processes share the parts that they read.
"""

import fcntl
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import py3langid  # type: ignore[import-untyped]
from numpy.typing import NDArray
from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]


class _Tables(NamedTuple):
    weights: NDArray[Any]
    priors: NDArray[Any]
    languages: NDArray[Any]
    moves: NDArray[Any]
    rows: NDArray[Any]
    outputs: NDArray[Any]


def load_identifier() -> Any:
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    folder = home / "crawlrank" / f"py3langid-{py3langid.__version__}"
    try:
        tables = _mapped(folder) or _cached(folder)
    except OSError:  # Such as a home that is read-only. The cache only saves time.
        tables = _unpacked()
    return LanguageIdentifier(
        tables.weights,
        tables.priors,
        tables.languages.tolist(),
        tables.moves.data,
        tables.outputs.data,
        norm_probs=True,
        tk_row=tables.rows.data,
    )


def _unpacked() -> _Tables:
    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    # The longer codes are mostly dialects, which would take a short text from its language.
    model.set_languages([code for code in model.nb_classes if len(code) == 2])
    parts = (model.nb_ptc, model.nb_pc, model.nb_classes, model.tk_nextmove, model.tk_row)
    return _Tables(*map(np.ascontiguousarray, (*parts, model.tk_output)))


def _mapped(folder: Path) -> _Tables | None:
    try:
        return _Tables(*(np.asarray(np.load(folder / name, "r")) for name in _Tables._fields))
    except (FileNotFoundError, ValueError, EOFError):  # Missing, or cut short.
        return None


def _cached(folder: Path) -> _Tables:
    """One process unpacks it, and any others wait for that."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if tables := _mapped(folder):
            return tables
        tables = _unpacked()
        for name, table in tables._asdict().items():
            _save(table, folder / name)
    return _mapped(folder) or tables


def _save(table: NDArray[Any], path: Path) -> None:
    draft = path.with_suffix(".part")
    try:
        with draft.open("wb") as file:
            np.save(file, table)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
