"""The base of every recipe's class: what it can use at build time.

What a recipe declares (versions, variants, dependencies) is in `spack.declared`.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from typing import Any, ClassVar, Optional

from spack import settings
from spack.compilers import CompilerAdaptor
from spack.declared import Declared
from spack.error import PackageError
from spack.install_test import PackageTest
from spack.stage import Stage
from spack.util.executable import Executable
from spack.util.files import is_exe
from spack.util.lang import cached_property, classproperty
from spack.util.prefix import Prefix
from spack.version import Version

Flags = Optional[list[str]]
#: Flags for the compiler wrapper, for the environment, and for the build system's arguments.
FlagRoutes = tuple[Flags, Flags, Flags]


class PackageBase(Declared):
    """A recipe. An instance belongs to one spec."""

    build_system_class = "PackageBase"
    has_code = True
    manual_download = False
    parallel = True
    extendable = False
    virtual = False
    transitive_rpaths = True
    run_tests = False
    test_requires_compiler = False

    homepage: Any = None
    list_url: Any = None
    list_depth = 0
    fetch_options: ClassVar[dict[str, Any]] = {}

    sanity_check_is_file: ClassVar[Sequence[str]] = []
    sanity_check_is_dir: ClassVar[Sequence[str]] = []
    non_bindable_shared_objects: ClassVar[list[str]] = []
    unresolved_libraries: ClassVar[list[str]] = []

    license_required = False
    license_comment = "#"
    license_files: ClassVar[list[str]] = []
    license_vars: ClassVar[list[str]] = []
    license_url = ""

    @classmethod
    def inject_flags(cls, name: str, flags: list[str]) -> FlagRoutes:
        """A flag handler: the compiler wrapper adds the flags, unseen by the build system."""
        return flags, None, None

    @classmethod
    def env_flags(cls, name: str, flags: list[str]) -> FlagRoutes:
        """A flag handler: the flags go in `CFLAGS` and its like."""
        return None, flags, None

    @classmethod
    def build_system_flags(cls, name: str, flags: list[str]) -> FlagRoutes:
        """A flag handler: the flags become arguments of `configure` or `cmake`."""
        return None, None, flags

    flag_handler: Any = inject_flags

    def __init__(self, spec: Any) -> None:
        self.spec = spec
        super().__init__()

    def __getitem__(self, name: str) -> Any:
        """The package object of a dependency."""
        return self.spec[name].package

    @property
    def version(self) -> Version:
        version: Version = self.spec.version
        return version

    @property
    def prefix(self) -> Prefix:
        prefix: Prefix = self.spec.prefix
        return prefix

    @property
    def home(self) -> Prefix:
        return self.prefix

    @property
    def cmake_prefix_paths(self) -> list[str]:
        """What dependents put on `CMAKE_PREFIX_PATH`."""
        return [self.prefix]

    @property
    def command(self) -> Executable:
        """The program that is named after the package."""
        path = self.home.bin.join(self.spec.name)
        if not is_exe(path):
            raise RuntimeError(f"{self.spec.name} has no program {path}")
        return Executable(path)

    @property
    def compiler(self) -> CompilerAdaptor:
        """The compilers of the languages that the package depends on, as one object."""
        return CompilerAdaptor(self.spec)

    @property
    def rpath(self) -> list[str]:
        """The library folders of this package and of those it links directly."""
        linked = [dependency.prefix for dependency in self.spec.dependencies(deptype="link")]
        theirs = (prefix.join(folder) for folder in ("lib", "lib64") for prefix in linked)
        return [self.prefix.lib, self.prefix.lib64, *filter(os.path.isdir, theirs)]

    @property
    def rpath_args(self) -> str:
        return " ".join(f"-Wl,-rpath,{folder}" for folder in self.rpath)

    @property
    def keep_werror(self) -> str | None:
        """Overrides `config:flags:keep_werror`. NVHPC rejects what `-Werror` is turned into."""
        if not self.spec.satisfies("%nvhpc"):
            return None
        return "specific" if self.spec.satisfies("%nvhpc@23.4:") else "all"

    @cached_property
    def stage(self) -> Stage:
        """A build job sets this. For any other package it is where a build would happen."""
        name = f"spack-stage-{self.spec.name}-{self.version}-{self.spec.dag_hash()}"
        path = os.path.join(settings.current.stage_root, name)
        return Stage(path, os.path.join(path, "spack-src"))

    @property
    def metadata_dir(self) -> str:
        return os.path.join(self.prefix, ".spack")

    @property
    def log_path(self) -> str:
        return os.path.join(self.stage.path, "spack-build-out.txt")

    @property
    def env_path(self) -> str:
        return os.path.join(self.stage.path, "spack-build-env.txt")

    @property
    def configure_args_path(self) -> str:
        return os.path.join(self.stage.path, "spack-configure-args.txt")

    @property
    def install_log_path(self) -> str:
        return os.path.join(self.metadata_dir, "spack-build-out.txt.gz")

    @property
    def install_env_path(self) -> str:
        return os.path.join(self.metadata_dir, "spack-build-env.txt")

    @property
    def install_configure_args_path(self) -> str:
        return os.path.join(self.metadata_dir, "spack-configure-args.txt")

    @classproperty
    def global_license_dir(cls) -> str:
        return settings.current.license_dir

    @property
    def global_license_file(self) -> str | None:
        """The one licence file that all installations of the package link to."""
        for first in self.license_files:
            return os.path.join(self.global_license_dir, self.name, os.path.basename(first))
        return None

    @property
    def download_instr(self) -> str:
        """What to tell someone whose download failed."""
        return f"see {self.homepage} for how to download {self.spec.name}"

    @cached_property
    def tester(self) -> PackageTest:
        return PackageTest(self)

    @property
    def test_suite(self) -> PackageTest:
        return self.tester

    @property
    def extendee_spec(self) -> Any:
        """The dependency that this package extends, such as Python, or None."""
        for dependency in self.spec.dependencies(deptype=("link", "run")):
            for wanted, when in self.extendees.values():
                if dependency.satisfies(wanted) and self.spec.satisfies(when):
                    return dependency
        return None

    @property
    def is_extension(self) -> bool:
        return self.extendee_spec is not None

    def extends(self, spec: Any) -> bool:
        """Whether this package is an extension of `spec`."""
        return spec.name in self.extendees and spec == self.extendee_spec

    @property
    def virtuals_provided(self) -> list[Any]:
        active = (specs for when, specs in self.provided.items() if self.spec.satisfies(when))
        return [virtual for specs in active for virtual in sorted(specs)]

    def provides(self, vpkg_name: str) -> bool:
        return any(virtual.name == vpkg_name for virtual in self.virtuals_provided)

    def get_variant(self, name: str) -> Any:
        """The definition of a variant that applies to this spec."""
        for when, definition in reversed(self.variant_definitions(name)):
            if self.spec.satisfies(when):
                return definition
        raise ValueError(f"{self.spec.format()} has no variant `{name}`")

    def detect_dev_src_change(self) -> bool:
        """Whether the working copy is to be built again: by default, if it differs."""
        return getattr(self, "_working_copy_differs", False)

    def setup_run_environment(self, env: Any) -> None:
        """Changes the environment in which this package is used."""

    def setup_dependent_run_environment(self, env: Any, dependent_spec: Any) -> None:
        """Changes the environment in which a dependent of this package is used."""

    def setup_dependent_package(self, module: Any, dependent_spec: Any) -> None:
        """Gives globals, such as `make`, to the recipe of a dependent."""

    def view_source(self) -> str:
        """The folder whose content goes into views."""
        return self.prefix

    def view_destination(self, view: Any) -> str:
        """The folder of the view into which it goes."""
        return str(view.get_projection_for_spec(self.spec))

    def view_file_conflicts(self, view: Any, merge_map: dict[str, str]) -> set[str]:
        """The paths in the view that keep the package out of it."""
        return set(filter(os.path.lexists, merge_map.values()))

    def add_files_to_view(
        self, view: Any, merge_map: dict[str, str], skip_if_exists: bool = True
    ) -> None:
        """Puts each file of the package at the path that `merge_map` has for it."""
        for file, path in merge_map.items():
            if not (skip_if_exists and os.path.lexists(path)):
                view.link(file, path, spec=self.spec)

    def flags_to_build_system_args(self, flags: dict[str, list[str]]) -> None:
        """Receives the flags that the flag handler routed to the build system."""
        if any(flags.values()):
            raise PackageError(f"the build system of {self.name} takes no compiler flags")

    def _get_needed_resources(self) -> list[Any]:
        active = (found for when, found in self.resources.items() if self.spec.satisfies(when))
        return [resource for found in active for resource in found]

    def _global(self, name: str) -> Any:
        return getattr(sys.modules[type(self).__module__], name)

    def _has_make_target(self, target: str) -> bool:
        if not any(map(os.path.exists, ("GNUmakefile", "Makefile", "makefile"))):
            return False
        complaints = self._global("make")(
            "-n",
            target,
            output=os.devnull,
            error=str,
            fail_on_error=False,
            extra_env={"LC_ALL": "C", "MAKEFLAGS": ""},
        )
        return not re.search(rf"No rule to make target .{re.escape(target)}'\.", complaints)

    def _if_make_target_execute(self, target: str, *args: str, **kwargs: Any) -> None:
        if self._has_make_target(target):
            self._global("make")(target, *args, **kwargs)

    def _has_ninja_target(self, target: str) -> bool:
        if not os.path.exists("build.ninja"):
            return False
        return f"\n{target}:" in "\n" + self._global("ninja")("-t", "targets", "all", output=str)

    def _if_ninja_target_execute(self, target: str, *args: str, **kwargs: Any) -> None:
        if self._has_ninja_target(target):
            self._global("ninja")(target, *args, **kwargs)


inject_flags = PackageBase.inject_flags
env_flags = PackageBase.env_flags
build_system_flags = PackageBase.build_system_flags
