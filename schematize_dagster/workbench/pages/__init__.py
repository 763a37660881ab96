"""Each module has a page, or a few that belong together, as its `SCREENS`."""

from importlib import import_module
from pkgutil import iter_modules

from schematize_dagster.workbench.screens import Screen

SCREENS: list[Screen] = [
    screen
    for module in iter_modules(__path__)
    for screen in getattr(import_module(f"{__name__}.{module.name}"), "SCREENS", ())
]
