"""Projects built by Meson, qmake, SCons or Waf, aspell's dictionaries, and those for Windows."""

from __future__ import annotations

import os
from typing import Any

from spack.builder import register_builder
from spack.directives import conflicts, depends_on, extends, variant
from spack.util.executable import Executable
from spack.util.text import filter_file
from spkg_legacy import era
from spkg_legacy.build_systems.base import OldPackage, ToolBuilder, built_with
from spkg_legacy.build_systems.core import AutotoolsBuilder, AutotoolsPackage


class MesonPackage(OldPackage):
    build_system_class = "MesonPackage"
    default_buildsystem = "meson"

    with built_with("meson"):
        variant(
            "buildtype",
            values=("plain", "debug", "debugoptimized", "release", "minsize"),
            default="release" if era.HAS_GENERATOR_VARIANT else "debugoptimized",
            description="How much to optimize, and whether to keep debug information",
        )
        variant(
            "default_library",
            values=("shared", "static"),
            default="shared",
            multi=True,
            description="The kinds of library to build",
        )
        variant("strip", default=False, description="Remove symbols from what is installed")
        depends_on("meson", type="build")
        depends_on("ninja", type="build")


@register_builder("meson")
class MesonBuilder(ToolBuilder):
    phases = ("meson", "build", "install")
    package_methods = ("meson_args", "check")
    package_attributes = (
        *ToolBuilder.package_attributes,
        *"build_dirname build_targets install_targets root_mesonlists_dir std_meson_args".split(),
    )
    build_targets: list[str] = []
    install_targets = ["install"]
    build_time_test_callbacks = ["check"]

    @property
    def root_mesonlists_dir(self) -> Any:
        return self.stage.source_path

    @property
    def build_dirname(self) -> str:
        return f"spack-build-{self.spec.dag_hash(7)}"

    @property
    def build_directory(self) -> Any:
        return os.path.join(self.stage.path, self.build_dirname)

    @staticmethod
    def std_args(pkg: Any) -> list[str]:
        chosen = {name: variant.values for name, variant in pkg.spec.variants.items()}
        kinds = chosen.get("default_library", ("shared",))
        settings = {
            "prefix": pkg.prefix,
            "libdir": pkg.prefix.lib,
            "buildtype": chosen.get("buildtype", ("release",))[0],
            "strip": str(True in chosen.get("strip", ())).lower(),
            "default_library": "both" if len(kinds) > 1 else kinds[0],
            "wrap_mode": "nodownload",
        }
        return [f"-D{name}={value}" for name, value in settings.items()]

    @property
    def std_meson_args(self) -> list[str]:
        return self.std_args(self.pkg)

    def meson_args(self) -> list[str]:
        return []

    def meson(self, pkg: Any, spec: Any, prefix: Any) -> None:
        source = os.path.join(self.stage.source_path, self.root_mesonlists_dir)
        self.run("meson", "setup", *self.std_meson_args, *self.meson_args(), ".", source)

    def build(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.run("ninja", "-v", *self.build_targets)

    def check(self) -> None:
        self.run("ninja", "test")

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.run("ninja", *self.install_targets)


class QMakePackage(OldPackage):
    build_system_class = "QMakePackage"
    default_buildsystem = "qmake"

    with built_with("qmake"):
        depends_on("qt", type="build")


@register_builder("qmake")
class QMakeBuilder(ToolBuilder):
    phases = ("qmake", "build", "install")
    package_methods = ("qmake_args",)

    def qmake_args(self) -> list[str]:
        return []

    def qmake(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.run("qmake", *self.qmake_args())

    def build(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.run("make")

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.run("make", "install")


class SConsPackage(OldPackage):
    build_system_class = "SConsPackage"
    default_buildsystem = "scons"

    with built_with("scons"):
        depends_on("scons", type="build")


@register_builder("scons")
class SConsBuilder(ToolBuilder):
    phases = ("build", "install")
    package_long_methods = ("build_args", "install_args")

    def build_args(self, spec: Any, prefix: Any) -> list[str]:
        return []

    install_args = build_args

    def build(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.run("scons", *self.build_args(spec, prefix))

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.run("scons", "install", *self.install_args(spec, prefix))


class WafPackage(OldPackage):
    build_system_class = "WafPackage"
    default_buildsystem = "waf"

    with built_with("waf"):
        depends_on("python@2.5:", type="build")


@register_builder("waf")
class WafBuilder(ToolBuilder):
    phases = ("configure", "build", "install")
    package_methods = ("configure_args", "build_args", "install_args")

    def configure_args(self) -> list[str]:
        return []

    build_args = install_args = configure_args

    def waf(self, *arguments: Any) -> None:
        self.run("python", "waf", f"-j{self.pkg.module.make_jobs}", *arguments)

    def configure(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.waf("configure", f"--prefix={prefix}", *self.configure_args())

    def build(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.waf("build", *self.build_args())

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.waf("install", *self.install_args())


class AspellBuilder(AutotoolsBuilder):
    def configure(self, pkg: Any, spec: Any, prefix: Any) -> None:
        """The script only looks like one of Autoconf's."""
        programs = spec["aspell"].prefix.bin
        settings = [f"ASPELL={programs.aspell}", f"PREZIP={programs.prezip}", f"DESTDIR={prefix}"]
        Executable("sh")("./configure", "--vars", *settings)


class AspellDictPackage(AutotoolsPackage):
    AutotoolsBuilder = AspellBuilder

    extends("aspell")

    def patch(self) -> None:
        """Install under `DESTDIR`, and not into aspell's own prefix."""
        filter_file(r"^(dictdir|datadir)=.*$", r"\1=/lib", "configure")


class NMakePackage(OldPackage):
    """For Windows only. It exists so that recipes which also have another build system load."""

    build_system_class = "NMakePackage"
    default_buildsystem = "nmake"

    with built_with("nmake"):
        conflicts("platform=linux")


class MSBuildPackage(OldPackage):
    """For Windows only, like `NMakePackage`."""

    build_system_class = "MSBuildPackage"
    default_buildsystem = "msbuild"

    with built_with("msbuild"):
        conflicts("platform=linux")


class NMakeBuilder(ToolBuilder):
    """What the builders of such recipes derive from."""


MSBuildBuilder = NMakeBuilder
