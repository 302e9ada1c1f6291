import os
import re
from typing import Dict, List

from spack.package import *
from spack_repo.bundled.build_systems.generic import Package

#: A runtime library under the name that programs load it by.
RUNTIME_LIBRARY = re.compile(
    r"lib(atomic|gcc_s|gfortran|gomp|itm|quadmath|ssp|stdc\+\+|(a|hwa|l|t|ub)san)\.so\.\d+"
)


def library_folders(compiler: str) -> List[str]:
    """Where a GCC driver looks for libraries, in its order."""
    report = Executable(compiler)("-print-search-dirs", output=str, extra_env={"LC_ALL": "C"})
    found = re.search(r"^libraries: =?(.*)$", report or "", re.MULTILINE)
    if not found:
        raise InstallError(f"`{compiler} -print-search-dirs` lists no library folders")
    return [folder for folder in found.group(1).split(":") if os.path.isdir(folder)]


class GccRuntime(Package):
    """A copy of GCC's shared libraries, so that programs run where the compiler is absent."""

    homepage = "https://gcc.gnu.org"
    has_code = False
    tags = ["runtime"]

    # Its versions are those of the compilers: see `runtime_constraints` in gcc.
    depends_on("gcc", type="build")
    depends_on("libc", type="link", when="platform=linux")

    provides("fortran-rt", "libgfortran")
    for _abi, _versions in {3: ":6", 4: "7", 5: "8:"}.items():
        provides(f"libgfortran@{_abi}", when=f"@{_versions}")

    libs = property(lambda self: LibraryList([]))
    headers = property(lambda self: HeaderList([]))

    def install(self, spec: Spec, prefix: Prefix) -> None:
        gcc = spec["gcc"].package
        libraries: Dict[str, str] = {}
        for folder in library_folders(gcc.cc or gcc.cxx or gcc.fortran):
            for name in filter(RUNTIME_LIBRARY.fullmatch, os.listdir(folder)):
                if os.path.isfile(os.path.join(folder, name)):
                    libraries.setdefault(name, folder)

        mkdirp(prefix.lib)
        for name, folder in libraries.items():
            install(os.path.join(folder, name), prefix.lib.join(name))
