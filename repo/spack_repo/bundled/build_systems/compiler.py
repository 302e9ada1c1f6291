"""Compilers: how they are recognized on a machine, and what a build needs to know about them."""

import os
import re
from typing import Any, Dict, List, Optional, Sequence, Tuple

from spack.package import CompilerError, Executable, PackageBase, classproperty

from .tool import reported_version


def gcc_prefix(driver: str) -> str:
    """The prefix that holds a GCC's headers and libraries, which its driver's path may not show."""
    libgcc = Executable(driver)("-print-libgcc-file-name", output=str).strip()
    # PREFIX/lib/gcc/TRIPLE/VERSION/libgcc.a
    return os.path.normpath(os.path.join(libgcc, *[os.pardir] * 5))


class CompilerPackage(PackageBase):
    """A provider of `c`, `cxx` or `fortran`."""

    tags: Sequence[str] = ["compiler"]

    compiler_languages: Sequence[str] = ("c", "cxx", "fortran")

    #: The programs' plain names, for each language.
    c_names: Sequence[str] = ()
    cxx_names: Sequence[str] = ()
    fortran_names: Sequence[str] = ()

    #: Patterns that may follow a plain name, as in `gcc-12`.
    compiler_suffixes: Sequence[str] = (r"-\d+(?:\.\d+)*",)

    #: An argument that prints the version, or several to try in turn.
    compiler_version_argument: Any = "--version"
    compiler_version_regex = r"(\d+(?:\.\d+)*)"

    #: The name under which each language's wrapper is called, within the wrapper's folder.
    compiler_wrapper_link_paths: Dict[str, str] = {}

    #: Libraries of the compiler whose folders belong in every RPATH.
    implicit_rpath_libs: List[str] = []

    #: For a language and a standard, the flag by range of compiler versions.
    standard_flags: Dict[Tuple[str, str], Dict[str, str]] = {}

    debug_flags: Sequence[str] = ("-g",)
    opt_flags: Sequence[str] = ("-O", "-O0", "-O1", "-O2", "-O3", "-Os", "-Ofast", "-Og")
    linker_arg = "-Wl,"
    openmp_flag = "-fopenmp"
    pic_flag = "-fPIC"
    rpath_arg = "-Wl,-rpath,"
    verbose_flags = "-v"

    @classmethod
    def _program_pattern(cls, language: str) -> str:
        names = "|".join(map(re.escape, getattr(cls, f"{language}_names")))
        return f"^(?:{names})(?:{'|'.join(cls.compiler_suffixes)})?$"

    @classproperty
    def executables(cls: Any) -> List[str]:
        """Patterns for the names of the compiler's programs."""
        return [cls._program_pattern(language) for language in cls.compiler_languages]

    @classmethod
    def determine_version(cls, exe: str) -> Optional[str]:
        """The version of a program found on the machine, or None if it is another's."""
        arguments = cls.compiler_version_argument
        for argument in [arguments] if isinstance(arguments, str) else arguments:
            version = reported_version(exe, argument, cls.compiler_version_regex)
            if version:
                return version
        return None

    @classmethod
    def determine_compiler_paths(cls, exes: Sequence[str]) -> Dict[str, str]:
        """The program for each language among `exes`; `gcc` wins over `gcc-12`."""
        paths: Dict[str, str] = {}
        for language in cls.compiler_languages:
            pattern = re.compile(cls._program_pattern(language))
            candidates = sorted(exe for exe in exes if pattern.match(os.path.basename(exe)))
            if candidates:
                paths[language] = min(candidates, key=len)
        return paths

    @classmethod
    def variants_for(cls, languages: Sequence[str]) -> str:
        """The variants of an installation that compiles `languages`."""
        return ""

    @classmethod
    def determine_variants(cls, exes: Sequence[str], version_str: str) -> Tuple[str, Any]:
        """The variants and extra attributes of an installation found on the machine."""
        paths = cls.determine_compiler_paths(exes)
        return cls.variants_for(list(paths)), {"compilers": paths}

    def _program(self, language: str) -> Optional[str]:
        if self.spec.external:
            return self.spec.extra_attributes.get("compilers", {}).get(language)
        installed = (self.prefix.bin.join(name) for name in getattr(self, f"{language}_names"))
        return next(map(str, installed), None)

    @property
    def cc(self) -> Optional[str]:
        """The C compiler, if there is one."""
        return self._program("c")

    @property
    def cxx(self) -> Optional[str]:
        """The C++ compiler, if there is one."""
        return self._program("cxx")

    @property
    def fortran(self) -> Optional[str]:
        """The Fortran compiler, if there is one."""
        return self._program("fortran")

    def archspec_name(self) -> str:
        """The name under which archspec lists this compiler's flags."""
        return self.name

    def standard_flag(self, *, language: str, standard: str) -> str:
        """The flag that selects a language standard, such as `cxx` and `17`."""
        for versions, flag in self.standard_flags.get((language, standard), {}).items():
            if self.spec.satisfies(versions):
                return flag
        raise CompilerError(
            f"{self.name}@{self.spec.version} does not support standard {standard} of {language}"
        )
