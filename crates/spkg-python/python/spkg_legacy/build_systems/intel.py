"""Intel's binary distributions."""

from __future__ import annotations

import glob
import os
from typing import Any

from spack.directives import conflicts, variant
from spack.error import InstallError
from spack.util.environment import EnvironmentModifications
from spack.util.executable import Executable
from spack.util.file_lists import LibraryList, find_headers, find_libraries
from spack.util.files import mkdirp
from spkg_legacy.build_systems.core import Package

INTEL_MATH_LIBRARIES = ("intel-mkl", "intel-oneapi-mkl", "intel-parallel-studio")


class IntelOneApiPackage(Package):
    """A component of oneAPI, which comes as a shell script that installs it."""

    homepage = "https://software.intel.com/oneapi"
    component_dir: Any
    env_script_args: Any = ()
    #: The versions whose folder is named by two numbers of the version, not by all.
    v2_layout_versions = "@2024:"

    variant("envmods", default=True, description="Set the variables that its vars.sh sets")
    conflicts("target=ppc64le:")
    conflicts("target=aarch64:")

    @staticmethod
    def update_description(package: Any) -> Any:
        """A class decorator with which Spack added a licence notice to the description."""
        return package

    @property
    def v2_layout(self) -> bool:
        return bool(self.spec.satisfies(self.v2_layout_versions))

    @property
    def component_prefix(self) -> Any:
        version = self.version.up_to(2) if self.v2_layout else self.version
        return self.prefix.join(self.component_dir).join(str(version))

    component_path = component_prefix

    def install(self, spec: Any, prefix: Any, installer_path: str | None = None) -> None:
        self.install_component(installer_path or os.path.basename(self.stage.archive_file or ""))

    def install_component(self, installer_path: str) -> None:
        # The installer keeps a record in the home folder, and refuses what that already lists.
        private = {"HOME": self.prefix, "XDG_RUNTIME_DIR": os.path.join(self.stage.path, "runtime")}
        options = "-s -a -s --action install --eula accept --install-dir".split()
        Executable("bash")(installer_path, *options, self.prefix, extra_env=private)
        if not os.path.isdir(self.component_prefix):
            raise InstallError(f"the installer did not make {self.component_prefix}")

    def setup_run_environment(self, env: Any) -> None:
        script = self.component_prefix.env.join("vars.sh")
        if self.spec.satisfies("+envmods") and os.path.exists(script):
            env.extend(EnvironmentModifications.from_sourcing_file(script, *self.env_script_args))

    def symlink_dir(self, source: str, destination: str) -> None:
        """Link each entry of one folder into another."""
        for path in glob.glob(os.path.join(glob.escape(source), "*")):
            link = os.path.join(destination, os.path.basename(path))
            if not os.path.lexists(link):
                mkdirp(destination)
                os.symlink(path, link)


class IntelOneApiLibraryPackage(IntelOneApiPackage):
    def header_directories(self, folders: list[str]) -> Any:
        headers = find_headers("*", folders[0], recursive=True)
        headers.directories = folders
        return headers

    @property
    def headers(self) -> Any:
        return self.header_directories([self.component_prefix.include])

    @property
    def libs(self) -> Any:
        return find_libraries("*", self.component_prefix.lib, recursive=not self.v2_layout)


class IntelOneApiLibraryPackageWithSdk(IntelOneApiPackage):
    @property
    def headers(self) -> Any:
        return find_headers("*", self.component_prefix.sdk.include, recursive=True)

    @property
    def libs(self) -> Any:
        return find_libraries("*", self.component_prefix.sdk.lib64)


class IntelOneApiStaticLibraryList:
    """Static libraries that refer to each other, and so must be linked as a group."""

    def __init__(self, static_libs: LibraryList, dynamic_libs: LibraryList) -> None:
        self.directories = dynamic_libs.directories
        self.search_flags = dynamic_libs.search_flags
        group = " ".join(["-Wl,--start-group", *static_libs, "-Wl,--end-group"])
        self.link_flags = f"{group} {dynamic_libs.link_flags}"
        self.ld_flags = f"{self.search_flags} {self.link_flags}"


class IntelPackage(Package):
    """A product from before oneAPI. It can be used as an external, and not installed."""

    build_system_class = "IntelPackage"
    auto_dispatch_options = tuple(
        "COMMON-AVX512 MIC-AVX512 CORE-AVX512 CORE-AVX2 CORE-AVX-I AVX SSE4.2 SSE4.1 SSSE3 SSE3 "
        "SSE2".split()
    )

    @property
    def blas_libs(self) -> Any:
        """MKL's one library, which picks its interface and threading when it is loaded."""
        found = find_libraries("libmkl_rt", self.prefix, recursive=True)
        return LibraryList([path for path in found if "intel64" in path][:1])

    lapack_libs = blas_libs

    def install(self, spec: Any, prefix: Any) -> None:
        raise InstallError(
            f"spkg cannot run the installer of {self.name}",
            "install it with Intel's own tools, and list it under `externals`",
        )
