"""Packages that are installed by the package tool of their language."""

from __future__ import annotations

import glob
import os
from typing import Any

from spack.builder import register_builder
from spack.directives import depends_on, extends
from spack.error import InstallError
from spack.util.copying import install, install_tree
from spack.util.executable import Executable
from spack.util.files import mkdirp
from spack.util.lang import classproperty
from spack.util.text import filter_file
from spkg_legacy.build_systems.base import OldPackage, ToolBuilder, built_with
from spkg_legacy.build_systems.core import GenericBuilder, Package


class RBuilder(GenericBuilder):
    package_methods = ("configure_args", "configure_vars")

    def configure_args(self) -> list[str]:
        return []

    configure_vars = configure_args

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        settings = {"args": self.configure_args(), "vars": self.configure_vars()}
        options = [
            f"--configure-{kind}={' '.join(words)}" for kind, words in settings.items() if words
        ]
        library = f"--library={pkg.module.r_lib_dir}"
        pkg.module.R("--vanilla", "CMD", "INSTALL", *options, library, pkg.stage.source_path)


class RPackage(Package):
    """An R package, named by `cran` or `bioc` if it is from one of those."""

    build_system_class = "RPackage"
    GenericBuilder = RBuilder
    cran: str | None = None
    bioc: str | None = None

    extends("r")

    @classproperty
    def homepage(cls: Any) -> Any:
        if cls.cran:
            return f"https://cloud.r-project.org/package={cls.cran}"
        return cls.bioc and f"https://bioconductor.org/packages/{cls.bioc}"

    @classproperty
    def url(cls: Any) -> Any:
        newest = next(iter(cls.versions), None) if cls.cran else None
        return newest and f"https://cloud.r-project.org/src/contrib/{cls.cran}_{newest}.tar.gz"

    @property
    def urls(self) -> list[str]:
        """CRAN moves a release into its archive once there is a newer one."""
        if not self.cran:
            return []
        folder, _, name = self.url.rpartition("/")
        return [f"{folder}/Archive/{self.cran}/{name}"]

    @classproperty
    def git(cls: Any) -> str:
        if not cls.bioc:
            raise AttributeError("git")
        return f"https://git.bioconductor.org/packages/{cls.bioc}"


class PerlPackage(OldPackage):
    build_system_class = "PerlPackage"
    default_buildsystem = "perl"

    with built_with("perl"):
        extends("perl")


@register_builder("perl")
class PerlBuilder(ToolBuilder):
    """Uses `Makefile.PL` if there is one, else `Build.PL`."""

    phases = ("configure", "build", "install")
    package_methods = ("configure_args", "check")
    build_time_test_callbacks = ["check"]

    @property
    def build_method(self) -> str:
        for script in ("Makefile.PL", "Build.PL"):
            if os.path.isfile(os.path.join(self.build_directory, script)):
                return script
        raise InstallError(f"{self.pkg.name} has neither Makefile.PL nor Build.PL")

    @property
    def build_executable(self) -> Any:
        if self.build_method == "Makefile.PL":
            return self.pkg.module.make
        return Executable(os.path.join(self.build_directory, "Build"))

    def configure_args(self) -> list[str]:
        return []

    def configure(self, pkg: Any, spec: Any, prefix: Any) -> None:
        uses_make = self.build_method == "Makefile.PL"
        base = [f"INSTALL_BASE={prefix}"] if uses_make else ["--install_base", prefix]
        self.run("perl", self.build_method, *base, *self.configure_args())
        if not uses_make:  # The path of Perl may be too long for a first line.
            filter_file("^#!.*perl.*", "#!/usr/bin/env perl", self.build_executable.path)

    def build(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.run(self.build_executable)

    def check(self) -> None:
        self.run(self.build_executable, "test")

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.run(self.build_executable, "install")


class RubyPackage(OldPackage):
    build_system_class = "RubyPackage"
    default_buildsystem = "ruby"

    with built_with("ruby"):
        extends("ruby")


@register_builder("ruby")
class RubyBuilder(ToolBuilder):
    phases = ("build", "install")

    def build(self, pkg: Any, spec: Any, prefix: Any) -> None:
        """Make a gem, unless the source is one."""
        specifications = sorted(glob.glob("*.gemspec"))
        if specifications:
            self.run("gem", "build", "--norc", specifications[0])
        elif os.path.exists("Rakefile"):
            self.run("rake", "package", "-j", str(pkg.module.make_jobs))

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        for gem in sorted(glob.glob("*.gem"))[:1]:
            self.run(
                "gem", "install", "--norc", "--ignore-dependencies", "--install-dir", prefix, gem
            )


class LuaPackage(OldPackage):
    build_system_class = "LuaPackage"
    default_buildsystem = "lua"

    with built_with("lua"):
        depends_on("lua-lang")
        extends("lua", when="^lua")
        extends("lua-luajit+lualinks", when="^lua-luajit")

    @property
    def lua(self) -> Executable:
        return Executable(self.spec["lua-lang"].prefix.bin.lua)

    @property
    def luarocks(self) -> Executable:
        return Executable(self.spec["lua-lang"].prefix.bin.luarocks)


@register_builder("lua")
class LuaBuilder(ToolBuilder):
    phases = ("unpack", "preprocess", "install")
    package_methods = ("luarocks_args",)

    def luarocks_args(self) -> list[str]:
        return []

    def unpack(self, pkg: Any, spec: Any, prefix: Any) -> None:
        archive = pkg.stage.archive_file or ""
        if archive.endswith(".rock"):
            os.chdir(pkg.luarocks("unpack", archive, output=str).splitlines()[2])

    def preprocess(self, pkg: Any, spec: Any, prefix: Any) -> None:
        """Where a recipe edits the unpacked sources."""

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        archive = pkg.stage.archive_file or ""
        rock = [archive] if archive.endswith(".rockspec") else sorted(glob.glob("*.rockspec"))[:1]
        pkg.luarocks(f"--tree={prefix}", "make", "--deps-mode=none", *rock, *self.luarocks_args())


class OctavePackage(OldPackage):
    build_system_class = "OctavePackage"
    default_buildsystem = "octave"

    with built_with("octave"):
        extends("octave")


@register_builder("octave")
class OctaveBuilder(ToolBuilder):
    phases = ("install",)

    def setup_build_environment(self, env: Any) -> None:
        """Octave compiles with the compilers that it recorded."""
        for name in ("CC", "CXX", "FC"):
            env.unset(name)

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        folder, archive = (text.replace("'", "''") for text in (prefix, pkg.stage.archive_file))
        script = f"pkg('prefix', '{folder}'); pkg('install', '{archive}')"
        self.run(
            "octave", "--quiet", "--norc", "--built-in-docstrings-file=/dev/null", "--eval", script
        )


class RacketPackage(OldPackage):
    build_system_class = "RacketPackage"
    default_buildsystem = "racket"
    racket_name: str | None = None
    subdirectory: str | None = None

    with built_with("racket"):
        extends("racket")


@register_builder("racket")
class RacketBuilder(ToolBuilder):
    phases = ("install",)

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        source = os.path.join(self.build_directory, pkg.subdirectory or "")
        name = pkg.racket_name or pkg.name.removeprefix("rkt-")
        options = "-t dir --deps fail --ignore-implies --copy -i".split()
        jobs = str(pkg.module.make_jobs)
        self.run("raco", "pkg", "install", *options, "-n", name, "-j", jobs, "--", source)


class MavenPackage(OldPackage):
    build_system_class = "MavenPackage"
    default_buildsystem = "maven"

    with built_with("maven"):
        depends_on("java", type=("build", "run"))
        depends_on("maven", type="build")


@register_builder("maven")
class MavenBuilder(ToolBuilder):
    phases = ("build", "install")
    package_methods = ("build_args",)

    def build_args(self) -> list[str]:
        return []

    def build(self, pkg: Any, spec: Any, prefix: Any) -> None:
        goal = ["verify"] if pkg.run_tests else ["package", "-DskipTests"]
        self.run("mvn", *goal, *self.build_args())

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        install_tree(self.build_directory, prefix)


class GoPackage(OldPackage):
    build_system_class = "GoPackage"
    default_buildsystem = "go"

    with built_with("go"):
        depends_on("go@1.14:", type="build")


@register_builder("go")
class GoBuilder(ToolBuilder):
    phases = ("build", "install")
    package_attributes = (*ToolBuilder.package_attributes, "build_args")

    @property
    def build_args(self) -> list[str]:
        return ["-modcacherw", "-ldflags", "-s -w", "-o", self.pkg.name]

    def setup_build_environment(self, env: Any) -> None:
        env.set("GO111MODULE", "on")
        env.set("GOTOOLCHAIN", "local")
        env.set("GOPATH", os.path.join(self.stage.path, "go"))

    def build(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.run("go", "build", *self.build_args)

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        mkdirp(prefix.bin)
        install(os.path.join(self.build_directory, pkg.name), prefix.bin)


class CargoPackage(OldPackage):
    build_system_class = "CargoPackage"
    default_buildsystem = "cargo"

    with built_with("cargo"):
        depends_on("rust", type="build")


@register_builder("cargo")
class CargoBuilder(ToolBuilder):
    phases = ("build", "install")
    package_attributes = (*ToolBuilder.package_attributes, "build_args")
    build_args: Any = ()

    def build(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.run("cargo", "install", "--root", "out", "--path", ".", *self.build_args)

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        install_tree(os.path.join(self.build_directory, "out"), prefix)
