import os
from typing import Any, Dict, List

from spack.package import *
from spack_repo.bundled.build_systems.cmake import CMakePackage
from spack_repo.bundled.build_systems.edits import must_replace
from spack_repo.bundled.build_systems.rocm_component import (
    ROCmComponent,
    bitcode_folder,
    release_resource,
    release_versions,
    same_release,
)

#: Statements that link Clang's runtime into host code, which other compilers then cannot link.
HOST_LINKS_CLANG_RUNTIME = (
    r"^ *(set_property\(TARGET |hip_add_interface_link_flags\()hip::host\s"
    r"[^()]*(clang_rt\.builtins|CLANGRT_BUILTINS)[^()]*\)\n"
)

#: The section that sets up tests, which CMake 3.21 and later cannot configure.
TEST_SECTION = r"^# Testing steps\n(.*\n)*?(?=# Code analysis$)"


class Hip(ROCmComponent, CMakePackage):
    """The HIP runtime and its compiler driver, hipcc."""

    homepage = "https://github.com/ROCm-Developer-Tools/HIP"

    libraries = ["libamdhip64"]

    release_versions("hip")
    release_resource("hipamd", "hipamd", first="4.5.0")
    release_resource("hip-rocclr", "rocclr", first="4.5.0")
    release_resource("opencl", "opencl", first="4.5.0")

    with default_args(type="build"):
        depends_on("c")
        depends_on("cxx")
        depends_on("cmake@3.4.3:")
        depends_on("cmake@3.16.8:", when="@4.5:")
        depends_on("python")
    # hipcc is a Perl script that runs the compiler and asks rocminfo for the GPUs.
    with default_args(type=("build", "link", "run")):
        same_release("llvm-amdgpu", "rocminfo")
        same_release("rocm-device-libs", last="4.2.0")
        depends_on("llvm-amdgpu+rocm-device-libs", when="@4.3:")
    with default_args(type=("build", "run")):
        depends_on("perl@5.10:")
        depends_on("perl-file-which", when="@4.1:")
        depends_on("perl-uri-encode", when="@4.1:")
    same_release("comgr", "hsa-rocr-dev", "hsakmt-roct")
    same_release("hip-rocclr", last="4.3.1")
    same_release("roctracer-dev-api", first="4.3.0")
    depends_on("gl@4.5:")
    depends_on("numactl", when="@3.7:")

    patch("find-rocminfo-3.5.patch", when="@:5.0.0")
    patch("find-rocminfo-5.0.2.patch", when="@5.0.2:")
    patch("find-clang-root.patch", when="@:3.9")
    patch("version-without-git-3.7.patch", when="@3.7:4.3")
    patch("version-without-git-4.5.patch", when="@4.5:5.2")
    patch("add-vulkan-interop-header.patch", when="@4.3")
    patch("cmake-modules-folder.patch", when="@5.2.0")

    @property
    def root_cmakelists_dir(self) -> str:
        return self.source("hipamd") if self.spec.satisfies("@4.5:") else self.stage.source_path

    @property
    def hipcc(self) -> str:
        """The compiler driver."""
        return str(self.prefix.bin.hipcc)

    @property
    def cmake_modules(self) -> str:
        """The folder of FindHIP.cmake, up to 5.1."""
        return join_path(self.locations().get("HIP_PATH", self.prefix), "cmake")

    def patch(self) -> None:
        self.edit_cmake_files()
        self.edit_scripts()

    def edit_cmake_files(self) -> None:
        """Make HIP's CMake files work outside /opt/rocm and with a host compiler of any make."""
        spec, folder = self.spec, self.root_cmakelists_dir
        config = join_path(folder, "hip-config.cmake.in")
        if spec.satisfies("@3.7:"):
            must_replace(config, HOST_LINKS_CLANG_RUNTIME, "")
        if spec.satisfies("@:4.5"):
            must_replace(join_path(folder, "CMakeLists.txt"), TEST_SECTION, "")
        if spec.satisfies("@:5.1"):
            # In /opt/rocm the headers are above HIP's own prefix.
            filter_file(r'(INTERFACE_INCLUDE_DIRECTORIES "\S+)/\.\./', r"\1/", config)
        else:
            llvm = spec["llvm-amdgpu"].prefix
            filter_file('"${ROCM_PATH}/llvm"', f'"{llvm}"', config, string=True)

    def edit_scripts(self) -> None:
        """Make the Perl scripts use this stack's Perl and libnuma."""
        perl = self.spec["perl"].prefix.bin.perl
        folders = [folder for folder in ("bin", "hipamd/bin") if os.path.isdir(folder)]
        scripts = [
            entry.path for folder in folders for entry in os.scandir(folder) if entry.is_file()
        ]
        filter_file("^#!/usr/bin/perl", lambda _: f"#!{perl}", *scripts)
        # The build runs hipconfig, so its first line cannot wait to be shortened on installation.
        filter_shebang("bin/hipconfig")
        if self.spec.satisfies("@3.7:"):
            numa = f" -L{self.spec['numactl'].prefix.lib} -lnuma"
            filter_file(
                " -lnuma", numa, "bin/hipcc", "bin/hipcc.pl", string=True, ignore_absent=True
            )

    def flag_handler(self, name: str, flags: List[str]) -> Any:
        if name == "cxxflags" and self.spec.satisfies("@3.7:4.3"):
            rocclr = self.spec["hip-rocclr"].prefix.include
            flags = [*flags, f"-I{rocclr.compiler.lib.include}", f"-I{rocclr.elf}"]
        return flags, None, None

    def cmake_args(self) -> List[str]:
        spec = self.spec
        settings: Dict[str, Dict[str, Any]] = {
            "@3.5:": {"HIP_COMPILER": "clang", "HSA_PATH": spec["hsa-rocr-dev"].prefix},
            "@:4.0": {"HIP_RUNTIME": "ROCclr", "HIP_PLATFORM": "rocclr"},
            "@4.1:": {"HIP_RUNTIME": "rocclr", "HIP_PLATFORM": "amd"},
            "@4.5:": {
                "HIP_COMMON_DIR": self.stage.source_path,
                "HIP_CATCH_TEST": False,
                "ROCCLR_PATH": self.source("rocclr"),
                "AMD_OPENCL_PATH": self.source("opencl"),
            },
            "@5.3:": {"CMAKE_INSTALL_LIBDIR": "lib"},
        }
        arguments = self.defines(settings)
        if spec.satisfies("@3.5,4.3"):
            arguments.append(self.define("LIBROCclr_STATIC_DIR", spec["hip-rocclr"].prefix.lib))
        if spec.satisfies("@4.3:"):
            headers = spec["roctracer-dev-api"].package.extension_headers
            arguments.append(self.define("PROF_API_HEADER_PATH", headers))
        return arguments

    def locations(self) -> Dict[str, str]:
        """Where the parts that hipcc uses are: each in its prefix, or all in one installation."""
        spec = self.spec
        if spec.external:
            root = Prefix(self.prefix.rstrip("/").removesuffix("/hip"))
            if not os.path.isdir(root.llvm):
                # A distribution's hipcc has its own paths built in.
                return {}
            hip = root.hip if spec.satisfies("@:5.1") else root
            hsa = root.hsa if spec.satisfies("@:5.1") else root
            llvm, rocminfo, device_libs = root.llvm, root, root
        else:
            root = hip = self.prefix
            llvm, hsa = spec["llvm-amdgpu"].prefix, spec["hsa-rocr-dev"].prefix
            rocminfo = spec["rocminfo"].prefix
            device_libs = spec["rocm-device-libs"].prefix if spec.satisfies("@:4.2") else llvm
        bitcode = bitcode_folder(spec, device_libs)
        return {
            "ROCM_PATH": root,
            "HIP_PATH": hip,
            "HSA_PATH": hsa,
            "LLVM_PATH": llvm,
            "HIP_CLANG_PATH": llvm.bin,
            "ROCMINFO_PATH": rocminfo,
            "DEVICE_LIB_PATH": bitcode,
            "HIP_DEVICE_LIB_PATH": bitcode,
        }

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        locations = self.locations()
        for name, folder in locations.items():
            env.set(name, folder)
        env.set("HIP_COMPILER", "clang")
        env.set("HIP_PLATFORM", "amd" if self.spec.satisfies("@4.1:") else "hcc")
        if locations and self.spec.satisfies("@3.8:"):
            flag = f"--rocm-path={locations['ROCM_PATH']}"
            # A build gets both the run environment and that for dependents.
            env.remove_path("HIPCC_COMPILE_FLAGS_APPEND", flag, separator=" ")
            env.append_path("HIPCC_COMPILE_FLAGS_APPEND", flag, separator=" ")

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.satisfies("@4.3:"):
            self.setup_run_environment(env)

    def setup_dependent_build_environment(
        self, env: EnvironmentModifications, dependent_spec: Spec
    ) -> None:
        self.setup_run_environment(env)
        chosen = dependent_spec.variants.get("amdgpu_target")
        targets = [
            name for name in (chosen.value if chosen else ()) if name not in ("auto", "none")
        ]
        if targets:
            env.set("HCC_AMDGPU_TARGET", ",".join(targets))

    def setup_dependent_package(self, module: Any, dependent_spec: Spec) -> None:
        # Recipes written for Spack's hip say `spec["hip"].hipcc`.
        self.spec.hipcc = self.hipcc
