from typing import Any, Sequence

from spack.package import *
from spack_repo.bundled.build_systems.compiler import CompilerPackage
from spack_repo.bundled.build_systems.machine import MachinePackage


class Gcc(CompilerPackage, MachinePackage):
    """The GNU compilers for C, C++ and Fortran, as installed on this machine."""

    homepage = "https://gcc.gnu.org"

    variant(
        "languages",
        values=("c", "c++", "fortran", "ada", "d", "go", "jit", "lto", "objc", "obj-c++"),
        default="c,c++,fortran",
        multi=True,
        description="The languages that it compiles",
    )

    provides("c", when="languages=c")
    provides("cxx", when="languages=c++")
    provides("c", "cxx", when="languages=c,c++")
    provides("fortran", when="languages=fortran")

    c_names = ["gcc"]
    cxx_names = ["g++"]
    fortran_names = ["gfortran"]
    # Before GCC 7, -dumpversion was the one that gave all three numbers.
    compiler_version_argument = ("-dumpfullversion", "-dumpversion")
    compiler_wrapper_link_paths = {"c": "gcc/gcc", "cxx": "gcc/g++", "fortran": "gcc/gfortran"}
    implicit_rpath_libs = ["libgcc", "libgfortran"]
    stdcxx_libs = ("-lstdc++",)

    standard_flags = {
        ("c", "99"): {"@4.5:": "-std=c99"},
        ("c", "11"): {"@4.7:": "-std=c11"},
        ("c", "17"): {"@8:": "-std=c17"},
        ("cxx", "98"): {"@6:": "-std=c++98", "@:5": ""},
        ("cxx", "11"): {"@4.7:": "-std=c++11"},
        ("cxx", "14"): {"@4.9:": "-std=c++14"},
        ("cxx", "17"): {"@6:": "-std=c++17"},
        ("cxx", "20"): {"@11:": "-std=c++20", "@8:10": "-std=c++2a"},
    }

    @classmethod
    def variants_for(cls, languages: Sequence[str]) -> str:
        return "languages:=" + ",".join(languages).replace("cxx", "c++")

    @classmethod
    def runtime_constraints(cls, *, spec: Spec, pkg: Any) -> None:
        """Whatever this GCC compiles links its runtime, and nothing compiled by a newer GCC."""
        this_gcc = f"{spec.name}@{spec.versions}"
        abi = 5 if spec.satisfies("@8:") else 4 if spec.satisfies("@7") else 3
        runtime = f"gcc-runtime@{spec.version}:"
        linked = {
            "c": [runtime],
            "cxx": [runtime],
            "fortran": [runtime, "fortran-rt", f"libgfortran@{abi}"],
        }
        for language, libraries in linked.items():
            for library in libraries:
                pkg("*").depends_on(
                    library,
                    type="link",
                    when=f"%[deptypes=build virtuals={language}] {this_gcc}",
                    description=f"{language} code compiled by {this_gcc} needs {library}",
                )

        built_with_it = f"%[deptypes=build] {this_gcc}"
        pkg("gcc-runtime").requires(f"@{spec.versions}", when=built_with_it)
        pkg("*").propagate(f"gcc@:{spec.version}", when=built_with_it)
