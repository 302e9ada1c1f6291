import os
from typing import Any, Dict, List

from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage, generator
from spack_repo.bundled.build_systems.compiler import gcc_prefix

#: The parts that Intel keeps beside LLVM's own, each in a folder of its name.
EXTERNAL_PROJECTS = ["sycl", "llvm-spirv", "opencl", "libdevice", "xpti", "xptifw"]


class Dpcpp(CMakePackage):
    """Intel's SYCL compiler and runtime, with a plugin for NVIDIA GPUs."""

    homepage = "https://intel.github.io/llvm-docs/"
    git = "https://github.com/intel/llvm.git"

    version("2021.12", commit="27f59d8906fcc8aece7ff6aa570ccdee52168c2d")
    version("2021.09", commit="bd68232bb96386bf7649345c0557ba520e73c02d")

    variant("cuda", default=False, description="Build the SYCL plugin for CUDA")
    variant("xpti", default=False, description="Trace SYCL calls with XPTI, and CUDA's with CUPTI")

    generator("ninja", "make")

    for tool in ("c", "cxx", "cmake@3.16.2:", "python"):
        depends_on(tool, type="build")
    depends_on("cuda@10.1:", when="+cuda")

    requires("target=x86_64:", "target=aarch64:", msg="DPC++ runs on x86-64 and AArch64")

    root_cmakelists_dir = "llvm"

    def cuda_libraries(self) -> Dict[str, str]:
        """What the CUDA plugin links, by the CMake variable that names it."""
        if not self.spec.satisfies("+cuda"):
            return {}
        cuda = self.spec["cuda"].package
        cupti = {"CUDA_cupti_LIBRARY": cuda.cupti_library} if self.spec.satisfies("+xpti") else {}
        return {"CUDA_CUDA_LIBRARY": cuda.driver_library, **cupti}

    @run_before("cmake")
    def check_cuda_libraries(self) -> None:
        """The plugin is linked last, hours into the build."""
        for path in self.cuda_libraries().values():
            if not os.path.exists(path):
                raise InstallError(f"the CUDA plugin needs {path}, which this CUDA toolkit lacks")

    def cmake_args(self) -> List[str]:
        spec = self.spec
        projects = ["clang", *EXTERNAL_PROJECTS]
        targets = ["X86"] if spec.satisfies("target=x86_64:") else ["ARM", "AArch64"]
        settings: Dict[str, Any] = {
            f"LLVM_EXTERNAL_{name.upper().replace('-', '_')}_SOURCE_DIR": self.source(name)
            for name in EXTERNAL_PROJECTS
        }
        if spec.satisfies("+cuda"):
            projects.append("libclc")
            targets.append("NVPTX")
            settings["CUDA_TOOLKIT_ROOT_DIR"] = spec["cuda"].prefix
            settings["LIBCLC_GENERATE_REMANGLED_VARIANTS"] = True
            settings["LIBCLC_TARGETS_TO_BUILD"] = ["nvptx64--", "nvptx64--nvidiacl"]
        if spec["cxx"].name == "gcc":
            settings["GCC_INSTALL_PREFIX"] = gcc_prefix(spec["cxx"].package.cxx)
        settings.update(
            self.cuda_libraries(),
            LLVM_ENABLE_PROJECTS=projects,
            LLVM_EXTERNAL_PROJECTS=EXTERNAL_PROJECTS,
            LLVM_TARGETS_TO_BUILD=targets,
            XPTI_SOURCE_DIR=self.source("xpti"),
            SYCL_BUILD_PI_CUDA=spec.satisfies("+cuda"),
            SYCL_ENABLE_XPTI_TRACING=spec.satisfies("+xpti"),
        )
        return [self.define(*setting) for setting in settings.items()]

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.satisfies("+cuda"):
            env.set("CUDA_LIB_PATH", os.path.dirname(self.spec["cuda"].package.driver_library))

    @run_after("install")
    def add_dpcpp_command(self) -> None:
        symlink("clang++", self.prefix.bin.dpcpp)
