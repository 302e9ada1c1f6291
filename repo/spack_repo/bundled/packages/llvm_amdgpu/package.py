import os
from typing import Any, Dict, List

from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage
from spack_repo.bundled.build_systems.compiler import gcc_prefix
from spack_repo.bundled.build_systems.rocm_component import (
    ROCmComponent,
    release_resource,
    release_versions,
)


class LlvmAmdgpu(ROCmComponent, CMakePackage):
    """AMD's branch of LLVM, Clang and LLD, which compiles for its GPUs."""

    homepage = "https://github.com/RadeonOpenCompute/llvm-project"

    executables = ["^clang$"]

    release_versions("llvm-amdgpu")

    variant("openmp", default=True, when="@:4.2", description="Build the OpenMP runtime")
    variant("openmp", default=False, when="@4.3:", description="Build the OpenMP runtime")
    variant(
        "rocm-device-libs",
        default=True,
        when="@4.3:",
        description="Hold the device libraries, in place of the package rocm-device-libs",
    )
    release_resource("rocm-device-libs", "rocm-device-libs", "+rocm-device-libs", first="4.3.0")

    with default_args(type="build"):
        depends_on("c")
        depends_on("cxx")
        depends_on("cmake@3.4.3:")
        depends_on("cmake@3.13.4:", when="@3.9:")
        depends_on("python")
        depends_on("perl", when="+openmp")
    depends_on("ncurses")
    depends_on("z3")
    depends_on("zlib")
    depends_on("libelf", when="+openmp")
    depends_on("hwloc", when="+openmp")

    conflicts("^cmake@3.19.0", msg="CMake 3.19.0 cannot build LLVM")

    patch("export-library-paths-3.5.patch", when="@:3.8")
    patch("export-library-paths-3.9.patch", when="@3.9:4.0")
    patch("allow-missing-neighbours.patch", when="@4.2:4.5")
    patch("no-cyclades-header.patch", when="@4.2:4.5")
    patch("openmp-bitcode-folder.patch", when="@5.2:")

    root_cmakelists_dir = "llvm"
    install_targets = ["clang-tidy", "install"]

    @classmethod
    def filter_detected_exes(cls, prefix: str, files: List[str]) -> List[str]:
        # Only the Clang in `llvm/bin` of an installation of ROCm is AMD's.
        return files if os.path.exists(join_path(ancestor(prefix, 2), ".info", "version")) else []

    def projects(self) -> List[str]:
        """The parts of the LLVM repository to build."""
        optional = {"libcxx": "@4.3:4.5", "libcxxabi": "@4.3:4.5", "openmp": "+openmp"}
        chosen = [name for name, condition in optional.items() if self.spec.satisfies(condition)]
        return ["clang", "lld", "clang-tools-extra", "compiler-rt", *chosen]

    def cmake_args(self) -> List[str]:
        settings: Dict[str, Dict[str, Any]] = {
            "@3.5:": {"LLVM_ENABLE_PROJECTS": self.projects()},
            "@:4.2": {"LLVM_ENABLE_ASSERTIONS": 1},
            "@4.3:": {"LLVM_ENABLE_Z3_SOLVER": False, "CLANG_DEFAULT_LINKER": "lld"},
            # These releases use libc++ inside the compiler, and install none of it.
            "@4.3:4.5": {
                "LIBCXX_ENABLE_SHARED": False,
                "LIBCXX_ENABLE_STATIC": True,
                "LIBCXX_INSTALL_HEADERS": False,
                "LIBCXX_INSTALL_LIBRARY": False,
                "LIBCXXABI_ENABLE_SHARED": False,
                "LIBCXXABI_ENABLE_STATIC": True,
                "LIBCXXABI_INSTALL_STATIC_LIBRARY": False,
            },
            "@4.5:": {"PACKAGE_VENDOR": "AMD"},
            "@5:": {"CLANG_ENABLE_AMDCLANG": True},
            "@5.3:": {"LLVM_TARGETS_TO_BUILD": ["AMDGPU", "X86"]},
            "+rocm-device-libs": {
                "LLVM_EXTERNAL_PROJECTS": "device-libs",
                "LLVM_EXTERNAL_DEVICE_LIBS_SOURCE_DIR": self.source("rocm-device-libs"),
            },
        }
        compiler = self.spec["cxx"]
        if compiler.name == "gcc":
            # Clang then takes libstdc++ from the GCC that built it, not from the system's.
            settings["@3.5:"]["GCC_INSTALL_PREFIX"] = gcc_prefix(compiler.package.cxx)
        return self.defines(settings)
