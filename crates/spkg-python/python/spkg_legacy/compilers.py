"""Compilers, across the change that made them dependencies in Spack 1.0.

Before it, what a build must know of a compiler stood in Spack itself, and the recipe of `gcc` only
built one. Such a recipe is given that knowledge here, so that it can also compile others.
"""

from __future__ import annotations

import importlib
import os
from typing import Any

from spack.compilers import CompilerAdaptor, compiler_spec
from spack.directives_meta import Directive
from spack.repo import class_name

#: The bundled recipes that know all of it, detection included.
_BUNDLED = ("gcc", "llvm")
#: For the other vendors: the name that followed `%`, and the flag for OpenMP.
_VENDORS = {
    "aocc": ("aocc", "-fopenmp"),
    "intel-oneapi-compilers": ("oneapi", "-fiopenmp"),
    "intel-oneapi-compilers-classic": ("intel", "-qopenmp"),
    "nvhpc": ("nvhpc", "-mp"),
}
_OLD_NAMES = {"llvm": "clang", **{package: facts[0] for package, facts in _VENDORS.items()}}
_LANGUAGES = ("c", "cxx", "fortran")


def make_usable(recipe: Any, package: str) -> None:
    """Have the class of a compiler's recipe provide languages, unless it does."""
    provided = (call.arguments["specs"] for call in recipe._directives if call.kind == "provides")
    if any(spec in _LANGUAGES for specs in provided for spec in specs):
        return
    if package in _BUNDLED:
        _copy_from_bundled(recipe, package)
    elif package in _VENDORS:
        _describe_vendor(recipe, *_VENDORS[package])
    else:
        return
    recipe.tags = list(dict.fromkeys([*getattr(recipe, "tags", ()), "compiler"]))


def _knowledge(*classes: type) -> dict[str, Any]:
    """What these classes define, but for what makes each a package of its own."""
    members = {name: value for cls in classes for name, value in vars(cls).items()}
    own = ("_directives", "homepage", "tags")
    return {name: value for name, value in members.items() if name[:2] != "__" and name not in own}


def _general() -> Any:
    return importlib.import_module("spack_repo.bundled.build_systems.compiler").CompilerPackage


def _copy_from_bundled(recipe: Any, package: str) -> None:
    module = importlib.import_module(f"spack_repo.bundled.packages.{package}.package")
    model = getattr(module, class_name(package))
    for name, value in _knowledge(_general(), model).items():
        setattr(recipe, name, value)
    # The recipe's own say on detection goes with the methods that were just replaced.
    for name in {"filter_detected_exes", "validate_detected_spec"} & set(vars(recipe)):
        delattr(recipe, name)
    if package == "gcc":  # Its own method asks Spack's class for GCC what the drivers are called.
        recipe.setup_run_environment = _name_drivers
    recipe._directives += [call for call in model._directives if call.kind == "provides"]


def _name_drivers(self: Any, env: Any) -> None:
    drivers = {"CC": self.cc, "CXX": self.cxx, "FC": self.fortran, "F77": self.fortran}
    for variable, path in drivers.items():
        if path and os.path.exists(path):
            env.set(variable, path)


def _describe_vendor(recipe: Any, old_name: str, openmp_flag: str) -> None:
    """Enough to compile with an external. Detection stays the recipe's own business."""
    for name, value in _knowledge(_general()).items():
        if not hasattr(recipe, name) and not name.startswith(("determine_", "executables")):
            setattr(recipe, name, value)
    recipe.openmp_flag = openmp_flag
    recipe.compiler_wrapper_link_paths = {"c": "cc", "cxx": "c++", "fortran": "fc"}
    recipe.archspec_name = lambda self: old_name
    recipe.standard_flag = lambda self, *, language, standard: (
        f"-std={language.replace('cxx', 'c++')}{standard}"
    )
    recipe._directives += [
        Directive("provides", str(recipe.module.__file__), 1, (), {"specs": [language]})
        for language in _LANGUAGES
    ]


class OldCompiler(CompilerAdaptor):
    """`self.compiler` as it was: by its old name, and with `None` for a driver that it lacks."""

    def __init__(self, spec: Any) -> None:
        """Even a package with no code had one, and Python's recipe asks all for `link_paths`."""
        self._spec = spec
        self._first: Any = compiler_spec(spec)

    def __getattr__(self, name: str) -> Any:
        if name in ("f77", "fc") and not self._spec.has_virtual_dependency("fortran"):
            return None
        return super().__getattr__(name)

    @property
    def name(self) -> str:
        return _OLD_NAMES.get(self._first.name, self._first.name)

    @property
    def spec(self) -> Any:
        return self._first

    @property
    def real_version(self) -> Any:
        return self._first.version

    @property
    def link_paths(self) -> dict[str, str]:
        recipe = self._spec.package.module
        return {name: getattr(recipe, f"spack_{name}") for name in ("cc", "cxx", "f77", "fc")}

    @property
    def flags(self) -> dict[str, list[str]]:
        configured = self._first.extra_attributes.get("flags", {})
        return {kind: str(words).split() for kind, words in configured.items()}

    @property
    def cc_names(self) -> list[str]:
        return list(self._first.package.c_names)

    @property
    def cxx_names(self) -> list[str]:
        return list(self._first.package.cxx_names)

    @property
    def fc_names(self) -> list[str]:
        return list(self._first.package.fortran_names)

    f77_names = fc_names
