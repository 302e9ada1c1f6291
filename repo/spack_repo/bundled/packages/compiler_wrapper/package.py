import os
from typing import Any, Iterator, NamedTuple, Tuple

from spack.package import *
from spack_repo.bundled.build_systems.generic import Package


class Role(NamedTuple):
    """One way in which a build calls a compiler."""

    variable: str
    language: str
    #: The property of the compiler's package that holds the real program.
    program: str


ROLES = (
    Role("CC", "c", "cc"),
    Role("CXX", "cxx", "cxx"),
    Role("F77", "fortran", "fortran"),
    Role("FC", "fortran", "fortran"),
)

#: The wrapper learns its role from the name by which it is called.
OTHER_NAMES = """
    c++ c89 c99 cpp f77 f90 f95 fc ld ld.gold ld.lld
    gcc/gcc gcc/g++ gcc/gfortran clang/clang clang/clang++ clang/flang
""".split()


def compilers_of(spec: Spec) -> Iterator[Tuple[Role, Any]]:
    """Each role that `spec` needs, with the package of the compiler that fills it."""
    for role in ROLES:
        if spec.has_virtual_dependency(role.language):
            yield role, spec[role.language].package


class CompilerWrapper(Package):
    """Stands in for the compilers during a build, adding dependencies' paths and RPATHs."""

    has_code = False
    tags = ["runtime"]

    version("1.1.0")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        # spkg puts its native wrapper here, under the name of the script that Spack downloads.
        program = os.path.join(self.bin_dir(), "cc")
        mkdirp(self.bin_dir())
        install(os.path.join(self.stage.source_path, "cc.sh"), program)
        set_executable(program)
        for name in OTHER_NAMES:
            link = os.path.join(self.bin_dir(), name)
            mkdirp(os.path.dirname(link))
            symlink(os.path.relpath(program, os.path.dirname(link)), link)

    def bin_dir(self) -> str:
        """The folder of the wrappers. It is not `bin`, so that they stay out of views."""
        return str(self.prefix.libexec.spack)

    def wrapper(self, role: Role, compiler: Any) -> str:
        """The wrapper that has the compiler's own name, which some builds look at."""
        return os.path.join(self.bin_dir(), compiler.compiler_wrapper_link_paths[role.language])

    def setup_dependent_package(self, module: Any, dependent_spec: Spec) -> None:
        for role, compiler in compilers_of(dependent_spec):
            setattr(module, f"spack_{role.variable.lower()}", self.wrapper(role, compiler))

    def setup_dependent_build_environment(
        self, env: EnvironmentModifications, dependent_spec: Spec
    ) -> None:
        folders, implicit, extra = [], [], []
        for role, compiler in compilers_of(dependent_spec):
            self.describe_compiler(env, role, compiler, dependent_spec)
            folders += [self.bin_dir(), os.path.dirname(self.wrapper(role, compiler))]
            implicit += CompilerPropertyDetector(compiler.spec).implicit_rpaths()
            if compiler.spec.external:
                extra += compiler.spec.extra_attributes.get("extra_rpaths", [])

        for kind, rpaths in {"IMPLICIT": implicit, "EXTRA": extra}.items():
            if rpaths:
                env.set_path(f"SPACK_COMPILER_{kind}_RPATHS", list(dict.fromkeys(rpaths)))
        for folder in dict.fromkeys(folders):
            env.prepend_path("SPACK_COMPILER_WRAPPER_PATH", folder)
        for choice in ("enable", "disable"):
            env.set(f"SPACK_{choice.upper()}_NEW_DTAGS", f"--{choice}-new-dtags")

    def describe_compiler(
        self, env: EnvironmentModifications, role: Role, compiler: Any, dependent_spec: Spec
    ) -> None:
        """Point the build at the wrapper, and the wrapper at the compiler."""
        name = role.variable
        settings = {
            name: self.wrapper(role, compiler),
            f"SPACK_{name}": getattr(compiler, role.program),
            f"SPACK_{name}_LINKER_ARG": compiler.linker_arg,
            f"SPACK_{name}_RPATH_ARG": compiler.rpath_arg,
            f"SPACK_TARGET_ARGS_{role.program.upper()}": microarchitecture_flags(
                dependent_spec, role.language
            ),
        }
        for variable, value in settings.items():
            if value:
                env.set(variable, value)
