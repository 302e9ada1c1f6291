"""Builders: the objects that carry out a build system's phases for one package."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from spack import builder_bridge
from spack.directives import build_system
from spack.error import InstallError, PackageError
from spack.multimethod import holds
from spack.package_base import PackageBase
from spack.phase_callbacks import callbacks_of, run_after

B = TypeVar("B", bound=type)

#: Each repository may bring a builder of its own for the same build system.
_registered: dict[str, list[Any]] = {}


class BaseBuilder:
    """What all builders share. A recipe derives from it for code common to its build systems."""

    def __init__(self, pkg: Any) -> None:
        self.pkg = pkg

    @property
    def spec(self) -> Any:
        return self.pkg.spec

    @property
    def stage(self) -> Any:
        return self.pkg.stage

    @property
    def prefix(self) -> Any:
        return self.pkg.prefix

    def setup_build_environment(self, env: Any) -> None:
        """Changes the environment in which this package is built."""
        self._continue("setup_build_environment", env)

    def setup_dependent_build_environment(self, env: Any, dependent_spec: Any) -> None:
        """Changes the environment in which a dependent of this package is built."""
        self._continue("setup_dependent_build_environment", env, dependent_spec)

    def _continue(self, hook: str, *args: Any) -> None:
        """Lets a mixin that is listed after the builder have its turn."""
        if method := getattr(super(), hook, None):
            method(*args)


class Builder(BaseBuilder):
    """A sequence of phases, each a method that takes `pkg`, `spec` and `prefix`.

    `package_methods`, `package_long_methods` and `package_attributes` name what a recipe may
    define on its package class instead.
    """

    phases: tuple[str, ...] = ()
    build_system: ClassVar[str | None] = None
    build_time_test_callbacks: list[str]
    install_time_test_callbacks: list[str]

    @property
    def archive_files(self) -> list[str]:
        """Patterns of files in the stage that are kept in the prefix's metadata."""
        return []

    def _callback_owners(self) -> list[Any]:
        return [self]


def run_phase(builder: Builder, phase: str) -> None:
    """Runs one phase with its callbacks."""
    method = getattr(builder, phase, None)
    if method is None:
        raise PackageError(f"{builder.pkg.name} lists the phase `{phase}` but does not define it")
    _run_callbacks(builder, "before", phase)
    method(builder.pkg, builder.spec, builder.prefix)
    _run_callbacks(builder, "after", phase)


def _run_callbacks(builder: Builder, moment: str, phase: str) -> None:
    for owner in builder._callback_owners():
        for callback in callbacks_of(type(owner)):
            if callback[:2] == (moment, phase) and holds(callback.when, builder.spec):
                callback.function(owner)


def register_builder(build_system_name: str) -> Callable[[B], B]:
    """Decorates the default builder of a build system."""

    def decorator(cls: Any) -> Any:
        cls.build_system = build_system_name
        _registered.setdefault(build_system_name, []).append(cls)
        return cls

    return decorator


def registered_builders(build_system_name: str) -> list[Any]:
    """The default builders of a build system, in the order in which they were defined."""
    return _registered.get(build_system_name, [])


def create(pkg: Any) -> Any:
    """The builder of a package: the recipe's own class, or a default that defers to the package."""
    if "_builder" not in vars(pkg):
        pkg = pkg.spec.package
        default = _default_builder(pkg)
        own = _recipe_builder(pkg, default.__name__)
        base = getattr(pkg, default.__name__, default)
        pkg._builder = own(pkg) if own else builder_bridge.bridge(base, pkg)
    return pkg._builder


def phases_of(pkg: Any) -> list[str]:
    """The phases of a package's default build system. Its spec need not be concrete."""
    default = _default_builder(pkg)
    own = _recipe_builder(pkg, default.__name__)
    return list(own.phases if own else getattr(pkg, "phases", default.phases))


def _default_builder(pkg: Any) -> Any:
    chosen = pkg.spec.variants.get("build_system")
    name = chosen.value if chosen else getattr(pkg, "default_buildsystem", None)
    name = name or getattr(pkg, "legacy_buildsystem", "")
    if name not in _registered:
        raise PackageError(f"{pkg.name} has no builder for the build system `{name}`")
    modules = {cls.__module__ for cls in type(pkg).__mro__}
    related = [cls for cls in _registered[name] if cls.__module__ in modules]
    return (related or _registered[name])[-1]


def _recipe_builder(pkg: Any, class_name: str) -> Any:
    """The class of that name, if the recipe or one that it derives from defines it."""
    for cls in type(pkg).__mro__:
        # `getattr` would make spkg's own modules search all the names of older Spacks.
        found = getattr(sys.modules.get(cls.__module__), "__dict__", {}).get(class_name)
        if found is not None and _is_recipe_module(found.__module__):
            return found
    return None


def _is_recipe_module(name: str) -> bool:
    return name.startswith("spack.pkg.") or ".packages." in name


def sanity_check_prefix(builder: Builder) -> None:
    """Fails unless something was installed, including all that the recipe says must be."""
    pkg = builder.pkg
    for kind, listed, exists in (
        ("file", pkg.sanity_check_is_file, os.path.isfile),
        ("folder", pkg.sanity_check_is_dir, os.path.isdir),
    ):
        for path in [listed] if isinstance(listed, str) else listed:
            if not exists(os.path.join(pkg.prefix, path)):
                raise InstallError(f"{pkg.name} did not install the {kind} `{path}`")
    if set(os.listdir(pkg.prefix)) <= {".spack"}:
        raise InstallError(f"{pkg.name} installed nothing")


def execute_install_time_tests(builder: Builder) -> None:
    """Runs the builder's `install_time_test_callbacks`, if tests were asked for."""
    if builder.pkg.run_tests and builder.install_time_test_callbacks:
        builder.pkg.tester.phase_tests(builder, "install", builder.install_time_test_callbacks)


class BuilderWithDefaults(Builder):
    """A builder that checks the prefix after the install phase."""

    run_after("install")(sanity_check_prefix)


class Package(PackageBase):
    """A package with no build system: its recipe defines `install`."""

    build_system_class = "Package"
    default_buildsystem = "generic"

    build_system("generic")


@register_builder("generic")
class GenericBuilder(BuilderWithDefaults):
    """The builder of `Package`."""

    phases = ("install",)
    package_methods: tuple[str, ...] = ()
    package_attributes: tuple[str, ...] = ("archive_files", "install_time_test_callbacks")
    install_time_test_callbacks: list[str] = []

    run_after("install")(execute_install_time_tests)

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        raise PackageError(f"{pkg.name} does not define `install`")
