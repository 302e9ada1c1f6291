"""CMake projects that are configured through a file of initial cache entries."""

from __future__ import annotations

import os
from typing import Any

from spack.phase_callbacks import run_after
from spack.util.copying import install
from spack.util.files import mkdirp
from spkg_legacy.build_systems.core import CMakeBuilder, CMakePackage

_LANGUAGES = (("C", "cc", "cflags"), ("CXX", "cxx", "cxxflags"), ("Fortran", "fc", "fflags"))


def _entry(name: str, value: str, kind: str, comment: str, force: bool) -> str:
    return f'set({name} {value} CACHE {kind} "{comment}"{" FORCE" if force else ""})\n'


def cmake_cache_path(name: str, value: Any, comment: str = "", force: bool = False) -> str:
    return _entry(name, f'"{value}"', "PATH", comment, force)


def cmake_cache_filepath(name: str, value: Any, comment: str = "", force: bool = False) -> str:
    return _entry(name, f'"{value}"', "FILEPATH", comment, force)


def cmake_cache_string(name: str, value: Any, comment: str = "", force: bool = False) -> str:
    return _entry(name, f'"{value}"', "STRING", comment, force)


def cmake_cache_option(name: str, value: Any, comment: str = "", force: bool = False) -> str:
    return _entry(name, "ON" if value else "OFF", "BOOL", comment, force)


class CachedCMakeBuilder(CMakeBuilder):
    """Writes the entries that the `initconfig_*_entries` methods give, and passes them with `-C`."""

    phases: Any = ("initconfig", *CMakeBuilder.phases)
    package_methods: Any = (
        *CMakeBuilder.package_methods,
        *(f"initconfig_{part}_entries" for part in ("compiler", "mpi", "hardware", "package")),
        "std_initconfig_entries",
    )
    package_attributes: Any = (*CMakeBuilder.package_attributes, "cache_name", "cache_path")

    @property
    def cache_name(self) -> str:
        compiler = self.spec.compiler
        return f"{self.pkg.name}-{self.spec.architecture}-{compiler.name}@{compiler.version}.cmake"

    @property
    def cache_path(self) -> str:
        return os.path.join(self.pkg.stage.source_path, self.cache_name)

    @property
    def std_cmake_args(self) -> list[str]:
        return [*super().std_cmake_args, "-C", self.cache_path]

    def define_cmake_cache_from_variant(
        self, cmake_var: str, variant: str | None = None, comment: str = ""
    ) -> str:
        chosen = self.spec.variants.get(variant or cmake_var.lower())
        if chosen is None:
            return ""
        if isinstance(chosen.value, bool):
            return cmake_cache_option(cmake_var, chosen.value, comment)
        return cmake_cache_string(cmake_var, ";".join(sorted(chosen.values)), comment)

    def std_initconfig_entries(self) -> list[str]:
        return [f"# Initial CMake cache of {self.spec.name}@{self.spec.version}\n"]

    def initconfig_compiler_entries(self) -> list[str]:
        entries = []
        flags = self.spec.compiler_flags
        for language, driver, kind in _LANGUAGES:
            real = getattr(self.pkg.compiler, driver, None)
            if real:
                # The file is installed too, for use where there is no wrapper.
                name = f"CMAKE_{language}_COMPILER"
                wrapped = cmake_cache_path(name, os.environ.get(driver.upper(), real))
                direct = cmake_cache_path(name, real)
                entries.append(f"if(DEFINED ENV{{SPACK_CC}})\n{wrapped}else()\n{direct}endif()\n")
            words = flags["cppflags"] + flags[kind]
            if words:
                entries.append(cmake_cache_string(f"CMAKE_{language}_FLAGS", " ".join(words)))
        return entries

    def initconfig_mpi_entries(self) -> list[str]:
        if not self.spec.satisfies("^mpi"):
            return []
        mpi = self.spec["mpi"]
        programs = {
            f"MPI_{language}_COMPILER": getattr(mpi, f"mpi{driver}", None)
            for language, driver, _ in _LANGUAGES
        }
        if os.path.exists(mpi.prefix.bin.mpirun):
            programs["MPIEXEC_EXECUTABLE"] = mpi.prefix.bin.mpirun
        entries = [cmake_cache_path(name, path) for name, path in programs.items() if path]
        return [*entries, cmake_cache_string("MPIEXEC_NUMPROC_FLAG", "-np")]

    def initconfig_hardware_entries(self) -> list[str]:
        settings: dict[str, Any] = {}
        if self.spec.satisfies("^cuda"):
            cuda = self.spec["cuda"].prefix
            settings.update(CUDA_TOOLKIT_ROOT_DIR=cuda, CMAKE_CUDA_COMPILER=cuda.bin.nvcc)
            settings.update(CMAKE_CUDA_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
        if self.spec.satisfies("+rocm ^hip"):
            settings.update(HIP_ROOT_DIR=self.spec["hip"].prefix)
        return [cmake_cache_path(name, path) for name, path in settings.items()]

    def initconfig_package_entries(self) -> list[str]:
        return []

    def initconfig(self, pkg: Any, spec: Any, prefix: Any) -> None:
        entries = [
            *self.std_initconfig_entries(),
            *self.initconfig_compiler_entries(),
            *self.initconfig_mpi_entries(),
            *self.initconfig_hardware_entries(),
            *self.initconfig_package_entries(),
        ]
        with open(self.cache_path, "w") as stream:
            stream.writelines(f"{entry}\n" for entry in entries)

    @run_after("install")
    def _install_cache_file(self) -> None:
        mkdirp(self.prefix.share.cmake)
        install(self.cache_path, self.prefix.share.cmake)


class CachedCMakePackage(CMakePackage):
    CMakeBuilder = CachedCMakeBuilder

    def flag_handler(self, name: str, flags: list[str]) -> Any:
        """Compiler flags go into the cache file, and not through the wrapper as well."""
        in_cache = name in ("cflags", "cxxflags", "cppflags", "fflags")
        return (None if in_cache else flags), None, None
