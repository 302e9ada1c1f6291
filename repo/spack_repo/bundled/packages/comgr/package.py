from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage
from spack_repo.bundled.build_systems.rocm_component import (
    ROCmComponent,
    release_versions,
    same_release,
)


class Comgr(ROCmComponent, CMakePackage):
    """The code object manager: a library that compiles, links and inspects GPU code."""

    homepage = "https://github.com/RadeonOpenCompute/ROCm-CompilerSupport"

    libraries = ["libamd_comgr"]

    release_versions("comgr")

    with default_args(type="build"):
        depends_on("c")
        depends_on("cxx")
        depends_on("cmake@3.13.4:", when="@3.9:")
        same_release("rocm-cmake")
    same_release("llvm-amdgpu")
    same_release("rocm-device-libs", last="4.2.0")
    same_release("rocm-device-libs", first="4.3.0", when="^llvm-amdgpu~rocm-device-libs")
    depends_on("ncurses")
    depends_on("z3")
    depends_on("zlib")

    patch("ignore-system-hip.patch", when="@:4.2")

    root_cmakelists_dir = "lib/comgr"
