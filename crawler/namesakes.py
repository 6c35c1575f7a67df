"""Lets a Scrapy project's own package `crawler` take the place of this installed one.

Scrapy puts a project's folder, and scrapyd its egg, at the end of `sys.path`, where an installed
package hides it. That package may be someone else's work, or a deployed version of this one.

This file imports nothing of ours, since the name may no longer be ours.
"""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from pathlib import Path

NAME = "crawler"
_OURS = Path(__file__).parent
# Set for a child process, which must run the same code as its parent.
_CHOSEN = "CRAWLRANK_PACKAGE"


def give_way() -> None:
    """For `__init__`. Whoever is importing it then gets the project's package, if there is one."""
    if os.environ.get(_CHOSEN) == str(_OURS):
        return
    spec = next(filter(None, map(_project_in, _places_of_projects())), None)
    if not spec or _is_ours(spec):
        return
    for name in [name for name in sys.modules if name.startswith(f"{NAME}.")]:
        del sys.modules[name]
    sys.modules[NAME] = package = module_from_spec(spec)
    if not _has(spec, "addon"):
        sys.meta_path.insert(0, _AddonRefusal())
    assert spec.loader
    spec.loader.exec_module(package)


def for_child(path: list[str]) -> dict[str, str]:
    """The environment with which a child has this `sys.path`, and yet imports this package."""
    if (first := PathFinder.find_spec(NAME, path)) and not _is_ours(first):
        path = [str(_OURS.parent), *path]
    return {"PYTHONPATH": os.pathsep.join(path), _CHOSEN: str(_OURS)}


def _places_of_projects() -> list[str]:
    """The egg comes first, since scrapyd may itself run in a project's folder."""
    is_under_scrapyd = "SCRAPY_PROJECT" in os.environ
    eggs = [each for each in reversed(sys.path) if is_under_scrapyd and each.endswith(".egg")]
    folders = (each for each in (Path.cwd(), *Path.cwd().parents) if (each / "scrapy.cfg").exists())
    closest = str(next(folders, None))
    return [*eggs, closest] if closest in sys.path else eggs


def _project_in(place: str) -> ModuleSpec | None:
    """Not a script or a helper of that name, whose project may well want the add-on."""
    spec = PathFinder.find_spec(NAME, [place])
    return spec if spec and (_has(spec, "settings") or _has(spec, "spiders")) else None


def _has(package: ModuleSpec, module: str) -> bool:
    return bool(PathFinder.find_spec(module, list(package.submodule_search_locations or ())))


def _is_ours(package: ModuleSpec) -> bool:
    return bool(package.origin) and Path(str(package.origin)).parent.resolve() == _OURS.resolve()


class _AddonRefusal:
    """An import hook, for a project that has taken the name and asks for Crawlrank all the same."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == f"{NAME}.addon":
            _refuse()


def _refuse() -> None:
    sys.exit(
        f"Error: Your project's package {next(iter(sys.modules[NAME].__path__))} has the same name "
        "as Crawlrank's, so Crawlrank cannot be loaded beside it. Rename your package, also in "
        "scrapy.cfg, its settings and its imports; or take Crawlrank out of its settings."
    )


# An editable install lends its modules to any package of the name. `addon` imports this first.
if _OURS not in map(Path, sys.modules[NAME].__path__):
    _refuse()
