"""The globals that Spack once gave every recipe for its build, whatever it depended on."""

from __future__ import annotations

from typing import Any

from spack import module_globals
from spack.util.executable import Executable, MakeExecutable
from spkg_legacy import names


def install() -> None:
    module_globals.early_legacy_globals.append(_set_tools)
    module_globals.late_legacy_globals.append(_set_standard_arguments)


def _set_tools(module: Any) -> None:
    """These come from `PATH`, unless a dependency then supplies its own."""
    for tool in ("make", "gmake", "ninja", "scons"):
        program = "make" if tool == "gmake" else tool
        setattr(module, tool, MakeExecutable(program, jobs=module.make_jobs))
    module.ninja.supports_jobserver = module.scons.supports_jobserver = False
    for tool in ("cmake", "ctest", "meson"):
        setattr(module, tool, Executable(tool))
    # The wrapper replaces those for which there is a compiler.
    for driver in ("cc", "cxx", "f77", "fc"):
        setattr(module, f"spack_{driver}", driver)


def _set_standard_arguments(module: Any, package: Any) -> None:
    systems = names.build_systems()
    module.std_pip_args = systems["PythonPipBuilder"].std_args(package)
    module.std_meson_args = systems["MesonBuilder"].std_args(package)
    module.std_cmake_args = systems["CMakeBuilder"].std_args(package)
