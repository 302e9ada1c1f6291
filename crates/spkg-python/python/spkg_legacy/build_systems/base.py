"""What all old build systems share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from spack.builder import (
    BuilderWithDefaults,
    create,
    execute_install_time_tests,
    registered_builders,
    sanity_check_prefix,
)
from spack.directives import build_system
from spack.multimethod import when
from spack.package_base import PackageBase
from spack.phase_callbacks import run_after
from spack.util.environment import EnvironmentModifications
from spack.util.executable import Executable
from spack.util.files import working_dir
from spkg_legacy import era
from spkg_legacy.compilers import OldCompiler

_Class = TypeVar("_Class", bound=Any)

#: Before builders existed, a package had these itself, and used them in any method.
_BUILDER_ATTRIBUTES = frozenset(
    "build_directory build_dirname configure_directory configure_abs_path root_cmakelists_dir "
    "root_mesonlists_dir std_cmake_args std_meson_args".split()
)


@contextmanager
def built_with(name: str) -> Iterator[None]:
    """Declare the build system `name`. The directives in the block apply only to that."""
    if era.HAS_BUILD_SYSTEM_VARIANT:
        build_system(name)
    with when(f"build_system={name}" if era.HAS_BUILD_SYSTEM_VARIANT else True):
        yield


def restated(cls: _Class) -> _Class:
    """Keep the methods that a package class inherits, and drop the directives."""
    inherited = {id(call) for base in cls.__bases__ for call in base._directives}
    cls._directives = [call for call in cls._directives if id(call) not in inherited]
    return cls


def _half_of(both: Any, moment: str) -> Any:
    def setup(self: Any, env: Any, *dependent: Any) -> None:
        unused = EnvironmentModifications()
        both(self, *((env, unused) if moment == "build" else (unused, env)), *dependent)

    return setup


class _WithBuilder(type):
    """Recipes reach what is now a builder's through their base class: `CMakePackage.phases`."""

    def __getattr__(cls, name: str) -> Any:
        is_base = cls.__module__.startswith("spkg_legacy.") and not name.startswith("default_")
        builders = registered_builders(getattr(cls, "default_buildsystem", "")) if is_base else []
        if not builders or name.startswith("_") or not hasattr(builders[-1], name):
            raise AttributeError(f"{cls.__name__} has no attribute `{name}`")
        builder, found = builders[-1], getattr(builders[-1], name)
        if name in builder.phases:
            return lambda self, *arguments: found(create(self), self, *arguments)
        if callable(found):
            return lambda self, *arguments: found(create(self), *arguments)
        return list(found) if name == "phases" else found


class OldPackage(PackageBase, metaclass=_WithBuilder):
    """The base of every old package class."""

    def __init_subclass__(cls, **options: Any) -> None:
        """Until 2019 one method set up both the environment to build in and that to run in."""
        super().__init_subclass__(**options)
        for kind in ("", "dependent_"):
            if both := vars(cls).get(f"setup_{kind}environment"):
                for moment in ("build", "run"):
                    name = f"setup_{kind}{moment}_environment"
                    if name not in vars(cls):
                        setattr(cls, name, _half_of(both, moment))

    @property
    def wrapped_package_object(self) -> OldPackage:
        """In 2022 a package's callbacks ran on a wrapper, through which they could reach it."""
        return self

    def _run_default_install_time_test_callbacks(self) -> None:
        """A recipe with phases of its own lists these after the last. Its builder runs them."""

    _run_default_build_time_test_callbacks = _run_default_install_time_test_callbacks

    def sanity_check_prefix(self) -> None:
        sanity_check_prefix(create(self))

    @property
    def compiler(self) -> OldCompiler:
        return OldCompiler(self.spec)

    def __getattr__(self, name: str) -> Any:
        inherited = getattr(super(), "__getattr__", None)
        if inherited:
            return inherited(name)
        if name in _BUILDER_ATTRIBUTES and not hasattr(type(self), name):
            return getattr(create(self), name)
        return object.__getattribute__(self, name)


class ToolBuilder(BuilderWithDefaults):
    """A builder whose phases each run one program in `build_directory`."""

    package_attributes: tuple[str, ...] = (
        "archive_files",
        "build_directory",
        "build_time_test_callbacks",
        "install_time_test_callbacks",
    )
    build_time_test_callbacks: list[str] = []
    install_time_test_callbacks: list[str] = []

    run_after("install")(execute_install_time_tests)

    @property
    def build_directory(self) -> Any:
        return self.pkg.stage.source_path

    def run(self, program: Any, *arguments: Any) -> None:
        """Run an `Executable`, or the recipe's global of that name, or else what `PATH` has."""
        if isinstance(program, str):
            program = getattr(self.pkg.module, program, None) or Executable(program)
        with working_dir(self.build_directory, create=True):
            program(*arguments)

    @run_after("build")
    def _test_build_tree(self) -> None:
        if self.pkg.run_tests and self.build_time_test_callbacks:
            self.pkg.tester.phase_tests(self, "build", self.build_time_test_callbacks)
