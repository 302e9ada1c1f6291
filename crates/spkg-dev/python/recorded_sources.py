"""Asks a recipe for the sources of its versions in the way that the record was made.

That was with one instance of the recipe for all versions, newest first. It matters where
`url_for_version` changes the instance, as that of gcc does. spkg itself makes one for each.
"""

from __future__ import annotations

from typing import Any

from spack.repo import get_pkg_class
from spack.spec import Spec
from spkg_worker.sources import main_source


def main_sources(package: str, versions: list[str]) -> list[dict[str, Any] | None]:
    """The main source of each version, or None if it has none that can be fetched."""
    instance = get_pkg_class(package)(Spec(package))
    found: list[dict[str, Any] | None] = []
    for version in versions:
        instance.spec = Spec(f"{package}@={version}")
        try:
            found.append(main_source(instance))
        except Exception:
            found.append(None)
    return found
