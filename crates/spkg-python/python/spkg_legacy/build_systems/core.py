"""Plain packages, bundles, and those built by make, Autotools or CMake."""

from __future__ import annotations

import os
from typing import Any

import spack.builder
from spack.builder import register_builder
from spack.directives import depends_on, variant
from spack.phase_callbacks import run_before
from spack.util.files import set_executable
from spack_repo.bundled.build_systems import autotools, bundle, cmake, makefile
from spkg_legacy import era
from spkg_legacy.build_systems.base import OldPackage, built_with, restated

GenericBuilder = spack.builder.GenericBuilder
BundleBuilder = bundle.BundleBuilder
MakefileBuilder = makefile.MakefileBuilder
generator = cmake.generator


@restated
class Package(spack.builder.Package, OldPackage):
    with built_with("generic"):
        pass


@restated
class BundlePackage(bundle.BundlePackage, OldPackage):
    with built_with("bundle"):
        pass


@restated
class MakefilePackage(makefile.MakefilePackage, OldPackage):
    with built_with("makefile"):
        pass


@restated
class AutotoolsPackage(autotools.AutotoolsPackage, OldPackage):
    with built_with("autotools"):
        pass


@register_builder("autotools")
class AutotoolsBuilder(autotools.AutotoolsBuilder):
    @run_before("configure")
    def _make_configure_runnable(self) -> None:
        """Archives made on other systems lose the permission, and recipes count on getting it."""
        if os.path.isfile(self.configure_abs_path):
            set_executable(self.configure_abs_path)


@restated
class CMakePackage(cmake.CMakePackage, OldPackage):
    with built_with("cmake"):
        depends_on("cmake", type="build")
        variant(
            "build_type",
            values=cmake.BUILD_TYPES,
            default="Release" if era.HAS_GENERATOR_VARIANT else "RelWithDebInfo",
            description="CMAKE_BUILD_TYPE",
        )
        variant("ipo", default=False, description="Optimize across translation units")
        if era.HAS_GENERATOR_VARIANT:
            generator("make", "ninja")
            depends_on("ninja", type="build", when="generator=ninja")

    _std_args = staticmethod(cmake.CMakeBuilder.std_args)


@register_builder("cmake")
class CMakeBuilder(cmake.CMakeBuilder):
    @property
    def generator(self) -> Any:
        """Before it was a variant, a recipe named the generator in an attribute."""
        return getattr(self.pkg, "generator", None) or super().generator
