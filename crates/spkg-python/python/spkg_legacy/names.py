"""The one pool of names behind all the old modules, and those that old recipes get unasked."""

from __future__ import annotations

import functools
import importlib
import sys
from typing import Any

import spack.package

#: Each module in which a recipe may look for a name, whichever module it imports that from.
_API_MODULES = (
    "spkg_legacy.internals spack.package spack.error spack.variant spack.url spack.install_test "
    "spack.directives spack.detection spack.util.foreign urllib.parse"
).split()
_BUILD_SYSTEM_MODULES = "core cached_cmake mixins python languages tools intel".split()

#: Besides all of `spack.package` and each class of a build system.
_MORE_FOR_EVERY_RECIPE = (
    "dso_suffix Executable link SpecError TestFailure UnsupportedCompilerFlag".split()
)
_HELPERS_OF_BUILD_SYSTEMS = ("cmake_cache_", "generator", "INTEL_", "IntelOneApi")


def lookup(name: str) -> Any:
    """What some old module called `name`."""
    if not name.startswith("__"):
        for module in map(importlib.import_module, _API_MODULES):
            if name in vars(module):
                return vars(module)[name]
    raise AttributeError(f"spkg does not provide Spack's `{name}`")


@functools.cache
def build_systems() -> dict[str, Any]:
    """All that spkg's own old build systems define."""
    found: dict[str, Any] = {"get_cmake_prefix_path": spack.package.get_cmake_prefix_path}
    for module in _BUILD_SYSTEM_MODULES:
        found.update(vars(importlib.import_module(f"spkg_legacy.build_systems.{module}")))
    found["BaseBuilder"] = spack.package.BuilderWithDefaults
    return {name: value for name, value in found.items() if not name.startswith("_")}


def for_every_recipe(upstream: dict[str, Any]) -> dict[str, Any]:
    """What `from spack import *` gave, with the package classes of `upstream` before spkg's."""
    names = {name: getattr(spack.package, name) for name in spack.package.__all__}
    names.update({name: lookup(name) for name in _MORE_FOR_EVERY_RECIPE})
    for name, value in {**build_systems(), **upstream}.items():
        if name.endswith(("Package", "Extension")) or name.startswith(_HELPERS_OF_BUILD_SYSTEMS):
            names[name] = value
    # Old recipes rely on these having leaked out of Spack's own imports.
    for module in ("inspect", "llnl", "os", "re", "shutil"):
        names[module] = importlib.import_module(module)
    names["spack"] = sys.modules["spack"]
    return names
