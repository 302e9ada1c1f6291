"""The names that appear in a recipe's module at build time, such as `make` and `prefix`."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from spack.error import PackageError
from spack.settings import determine_number_of_jobs
from spack.util.executable import Executable

#: These add the names that only recipes of API v1 get. `spkg_legacy` fills the lists.
early_legacy_globals: list[Callable[[Any], None]] = []
late_legacy_globals: list[Callable[[Any, Any], None]] = []


class ModuleChangePropagator:
    """A package's module. What is set on it is also set in the modules of its base classes."""

    def __init__(self, package: Any) -> None:
        names = dict.fromkeys(cls.__module__ for cls in type(package).__mro__)
        vars(self)["_modules"] = [sys.modules[name] for name in names if _holds_recipes(name)]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._modules[0], name)

    def __setattr__(self, name: str, value: object) -> None:
        for module in self._modules:
            setattr(module, name, value)

    def propagate_changes_to_mro(self) -> None:
        """Recipes call this after setting names, which have spread already."""


def _holds_recipes(module_name: str) -> bool:
    return module_name.startswith(("spack_repo.", "spack.pkg.", "spack.build_systems."))


class _UndeclaredTool:
    """Holds the place of a build tool until a dependency supplies the real one."""

    def __init__(self, user: str, tool: str, provider: str) -> None:
        self._complaint = f"{user} runs {tool} but does not depend on {provider}"
        self._remedy = f'add depends_on("{provider}", type="build") to its recipe'

    def __call__(self, *_args: object, **_options: object) -> NoReturn:
        raise PackageError(self._complaint, self._remedy)

    add_default_arg = add_default_env = __call__


def set_package_globals(package: Any) -> None:
    """Sets the names that every recipe gets. Its dependencies add others."""
    module = ModuleChangePropagator(package)
    module.prefix = package.prefix
    module.dso_suffix = "so"
    module.make_jobs = determine_number_of_jobs(parallel=package.parallel)
    module.configure = Executable("./configure")
    module.static_to_shared_library = functools.partial(_static_to_shared_library, module)
    for tool, provider in (("make", "gmake"), ("gmake", "gmake"), ("ninja", "ninja")):
        setattr(module, tool, _UndeclaredTool(package.name, tool, provider))
    for add in early_legacy_globals if is_legacy(package) else ():
        add(module)


def set_late_globals(package: Any) -> None:
    """Sets the names of the package being built that depend on what its dependencies have set."""
    for add in late_legacy_globals if is_legacy(package) else ():
        add(ModuleChangePropagator(package), package)


def is_legacy(package: Any) -> bool:
    """Whether the recipe is from a repository of API v1."""
    return bool(type(package).__module__.startswith("spack.pkg."))


def _static_to_shared_library(
    module: Any,
    static_lib: str,
    shared_lib: str | None = None,
    *,
    compiler: str | None = None,
    compiler_output: Any = None,
    arguments: Iterable[str] = (),
    version: object = None,
    compat_version: object = None,
) -> Any:
    """Links a whole archive as a shared library, with the usual links to its versioned name."""
    plain = shared_lib or os.path.splitext(static_lib)[0] + ".so"
    abi = compat_version or version
    compatible = f"{plain}.{abi}" if abi else plain
    real = f"{plain}.{version}" if version else compatible
    for alias in {plain, compatible} - {real}:
        os.symlink(os.path.basename(real), alias)
    return Executable(compiler or module.spack_cc)(
        "-shared",
        f"-Wl,-soname,{os.path.basename(compatible)}",
        *("-Wl,--whole-archive", static_lib, "-Wl,--no-whole-archive"),
        *arguments,
        *("-o", real),
        output=compiler_output,
    )
