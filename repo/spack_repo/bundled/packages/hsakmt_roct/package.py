from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage
from spack_repo.bundled.build_systems.rocm_component import (
    ROCmComponent,
    release_versions,
)


class HsakmtRoct(ROCmComponent, CMakePackage):
    """The user-space interface to AMD's kernel driver for GPU computing."""

    homepage = "https://github.com/RadeonOpenCompute/ROCT-Thunk-Interface"

    libraries = ["libhsakmt"]

    release_versions("hsakmt-roct")

    variant("shared", default=True, description="Build a shared library, not a static one")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("pkgconfig", type="build", when="@4.5:")
    depends_on("libdrm", when="@4.5:")
    depends_on("numactl")

    patch("no-distribution-libraries.patch", when="@4.5:")

    @property
    def install_targets(self) -> List[str]:
        # The first release installs its headers by a target of their own.
        return ["install", "install-dev"] if self.spec.satisfies("@3.5") else ["install"]

    def cmake_args(self) -> List[str]:
        return [self.define_from_variant("BUILD_SHARED_LIBS", "shared")]
