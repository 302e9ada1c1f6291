"""Projects configured by CMake."""

import os
from typing import Any, Dict, Iterator, List, Optional, Sequence

from spack.package import (
    PackageBase,
    Prefix,
    Spec,
    build_system,
    depends_on,
    get_cmake_prefix_path,
    register_builder,
    variant,
    when,
    working_dir,
)

from ._make import MAKE_ATTRIBUTES, MakeBuilder

BUILD_TYPES = ("Debug", "Release", "RelWithDebInfo", "MinSizeRel")

#: CMake's name for each value of the `generator` variant.
GENERATORS = {"make": "Unix Makefiles", "ninja": "Ninja"}

#: Settings that every project gets, by the CMake versions that know them.
_SETTINGS_BY_VERSION: Dict[str, Dict[str, Any]] = {
    # The package registry in the user's home would let one build see another's build tree.
    "@3.1:3.14": {"CMAKE_EXPORT_NO_PACKAGE_REGISTRY": True},
    "@3.15:": {"CMAKE_POLICY_DEFAULT_CMP0090": "NEW"},
    "@3.1:3.15": {"CMAKE_FIND_PACKAGE_NO_PACKAGE_REGISTRY": True},
    "@3.16:": {"CMAKE_FIND_USE_PACKAGE_REGISTRY": False},
    # CMake 4 otherwise refuses projects that name a minimum below 3.5, as most of 2020 did.
    "@4:": {"CMAKE_POLICY_VERSION_MINIMUM": "3.5"},
}

#: The compiler flags that feed `CMAKE_<language>_FLAGS`.
_LANGUAGE_FLAGS = {"C": "cflags", "CXX": "cxxflags", "Fortran": "fflags"}


def define(cmake_var: str, value: Any) -> str:
    """The `-D` argument that sets `cmake_var` to a truth value, a list or a text."""
    if isinstance(value, bool):
        return f"-D{cmake_var}:BOOL={'ON' if value else 'OFF'}"
    items = value if isinstance(value, Sequence) and not isinstance(value, str) else [value]
    return f"-D{cmake_var}:STRING={';'.join(map(str, items))}"


def define_from_variant(pkg: PackageBase, cmake_var: str, variant: Optional[str] = None) -> str:
    """`define` with a variant's value, or an empty argument if this spec lacks the variant."""
    name = variant or cmake_var.lower()
    if not pkg.has_variant(name):
        raise KeyError(f"{pkg.name} has no variant `{name}`")
    chosen = pkg.spec.variants.get(name)
    if chosen is None:
        return ""
    several = isinstance(chosen.value, (list, tuple))
    return define(cmake_var, sorted(chosen.value) if several else chosen.value)


def generator(*names: str, default: Optional[str] = None) -> None:
    """Directive: the generators that the project supports, of `make` and `ninja`."""
    unknown = [name for name in names if name not in GENERATORS]
    if unknown:
        raise ValueError(f"`{unknown[0]}` is not a generator; use `make` or `ninja`")
    variant(
        "generator",
        values=names,
        default=default or names[0],
        when="build_system=cmake",
        description="The build tool that CMake writes files for",
    )


def _flag_arguments(flags: Dict[str, List[str]]) -> Iterator[str]:
    groups = {}
    for language, kind in _LANGUAGE_FLAGS.items():
        groups[f"{language}_FLAGS"] = flags.get(kind, []) + flags.get("cppflags", [])
        groups[f"{language}_STANDARD_LIBRARIES"] = flags.get("ldlibs", [])
    for output in ("EXE", "MODULE", "SHARED"):
        groups[f"{output}_LINKER_FLAGS"] = flags.get("ldflags", [])
    return (f"-DCMAKE_{name}={' '.join(words)}" for name, words in groups.items() if words)


def _variant_value(spec: Spec, name: str, default: Any) -> Any:
    return spec.variants[name].value if name in spec.variants else default


class CMakePackage(PackageBase):
    """A project configured by CMake, outside its source tree. Recipes define `cmake_args`."""

    build_system_class = "CMakePackage"
    default_buildsystem = "cmake"

    build_system("cmake")
    generator("make", "ninja")

    with when("build_system=cmake"):
        depends_on("cmake", type="build")
        depends_on("gmake", type="build", when="generator=make")
        depends_on("ninja", type="build", when="generator=ninja")
        variant("build_type", values=BUILD_TYPES, default="Release", description="CMAKE_BUILD_TYPE")
        variant("ipo", default=False, description="Optimize across translation units")

    #: The builder's, unless the recipe sets it.
    build_directory: Any

    define = staticmethod(define)

    def define_from_variant(self, cmake_var: str, variant: Optional[str] = None) -> str:
        """The `-D` argument that sets `cmake_var` to a variant's value."""
        return define_from_variant(self, cmake_var, variant)

    def defines(self, settings: Dict[str, Dict[str, Any]]) -> List[str]:
        """The `-D` arguments of each group of settings whose condition the spec satisfies."""
        groups = (group for condition, group in settings.items() if self.spec.satisfies(condition))
        return [define(name, value) for group in groups for name, value in group.items()]

    def source(self, path: str) -> str:
        """The absolute form of a path within the sources."""
        return os.path.join(self.stage.source_path, path)

    def flags_to_build_system_args(self, flags: Dict[str, List[str]]) -> None:
        """Take the flags that a `flag_handler` sends to the build system."""
        self.cmake_flag_args = list(_flag_arguments(flags))


@register_builder("cmake")
class CMakeBuilder(MakeBuilder):
    """Runs `cmake`, then the generator's build tool."""

    phases = ("cmake", "build", "install")
    package_methods = ("cmake_args", "check")
    package_attributes = (
        *MAKE_ATTRIBUTES,
        "build_dirname",
        "root_cmakelists_dir",
        "std_cmake_args",
    )
    install_time_test_callbacks: List[str] = []

    define = staticmethod(define)

    def define_from_variant(self, cmake_var: str, variant: Optional[str] = None) -> str:
        """The `-D` argument that sets `cmake_var` to a variant's value."""
        return define_from_variant(self.pkg, cmake_var, variant)

    @property
    def root_cmakelists_dir(self) -> Any:
        """The folder of the top CMakeLists.txt, absolute or within the sources."""
        return self.pkg.stage.source_path

    @property
    def build_dirname(self) -> str:
        """The name of the build tree, which lies beside the sources."""
        return "spack-build-" + self.spec.dag_hash(7)

    @property
    def build_directory(self) -> Any:
        """The build tree."""
        return os.path.join(self.pkg.stage.path, self.build_dirname)

    @property
    def archive_files(self) -> List[str]:
        """Files to keep with the build's log."""
        return [os.path.join(self.build_directory, "CMakeCache.txt")]

    @property
    def generator(self) -> str:
        """CMake's name for the generator."""
        return GENERATORS[_variant_value(self.spec, "generator", "make")]

    @staticmethod
    def std_args(pkg: PackageBase, generator: Optional[str] = None) -> List[str]:
        """The arguments that every project gets: where to install, and where to search."""
        spec, generator = pkg.spec, generator or GENERATORS["make"]
        settings = {
            "CMAKE_INSTALL_PREFIX": pkg.prefix,
            "CMAKE_INSTALL_RPATH_USE_LINK_PATH": True,
            "CMAKE_INSTALL_RPATH": [pkg.prefix.lib, pkg.prefix.lib64],
            "CMAKE_PREFIX_PATH": get_cmake_prefix_path(pkg),
            "CMAKE_BUILD_TYPE": _variant_value(spec, "build_type", "Release"),
            "CMAKE_VERBOSE_MAKEFILE": True,
            "CMAKE_INTERPROCEDURAL_OPTIMIZATION": _variant_value(spec, "ipo", False),
        }
        for cmake in spec.dependencies("cmake", deptype="build"):
            for versions, more in _SETTINGS_BY_VERSION.items():
                if cmake.satisfies(versions):
                    settings.update(more)
        return ["-G", generator, *(define(name, value) for name, value in settings.items())]

    @property
    def std_cmake_args(self) -> List[str]:
        """`std_args`, and the spec's compiler flags if the recipe passes them this way."""
        return self.std_args(self.pkg, self.generator) + getattr(self.pkg, "cmake_flag_args", [])

    def cmake_args(self) -> List[str]:
        """The project's own arguments."""
        return []

    def cmake(self, pkg: PackageBase, spec: Spec, prefix: Prefix) -> None:
        """Configure the build tree."""
        source = os.path.join(pkg.stage.source_path, self.root_cmakelists_dir)
        arguments = [word for word in (*self.std_cmake_args, *self.cmake_args()) if word]
        with working_dir(self.build_directory, create=True):
            pkg.module.cmake(*arguments, source)

    def run_targets(self, targets: Sequence[str]) -> None:
        """Run the generator's build tool on `targets`."""
        with working_dir(self.build_directory):
            tools = self.pkg.module
            (tools.ninja if self.generator == GENERATORS["ninja"] else tools.make)(*targets)

    def check(self) -> None:
        """Run the tests that the project registered with CTest."""
        with working_dir(self.build_directory):
            self.pkg.module.ctest("--output-on-failure")
