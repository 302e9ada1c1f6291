from typing import Sequence

from spack.package import *
from spack_repo.bundled.build_systems.compiler import CompilerPackage
from spack_repo.bundled.build_systems.machine import MachinePackage


class Llvm(CompilerPackage, MachinePackage):
    """Clang and Flang, as installed on this machine."""

    homepage = "https://llvm.org"

    variant("clang", default=True, description="Has the C and C++ compiler")
    variant("flang", default=False, description="Has the Fortran compiler")
    variant("lld", default=False, description="Has the linker")
    variant("lldb", default=False, description="Has the debugger")

    provides("c", "cxx", when="+clang")
    provides("fortran", when="+flang")

    c_names = ["clang"]
    cxx_names = ["clang++"]
    fortran_names = ["flang", "flang-new"]
    # Vendors' builds of Clang have version numbers of their own, and are other packages.
    compiler_version_regex = (
        r"(?s)\A(?!.*(?:AMD|Apple)).*?(?:clang|flang|flang-new) version ([\d.]*\d)"
    )
    compiler_wrapper_link_paths = {
        "c": "clang/clang",
        "cxx": "clang/clang++",
        "fortran": "clang/flang",
    }
    implicit_rpath_libs = ["libclang"]
    stdcxx_libs = ("-lstdc++",)

    standard_flags = {
        ("c", "99"): {"@3:": "-std=c99"},
        ("c", "11"): {"@3.1:": "-std=c11"},
        ("c", "17"): {"@6:": "-std=c17"},
        ("cxx", "98"): {"@3:": "-std=c++98"},
        ("cxx", "11"): {"@3.3:": "-std=c++11"},
        ("cxx", "14"): {"@3.5:": "-std=c++14"},
        ("cxx", "17"): {"@5:": "-std=c++17"},
        ("cxx", "20"): {"@11:": "-std=c++20", "@5:10": "-std=c++2a"},
    }

    @classmethod
    def variants_for(cls, languages: Sequence[str]) -> str:
        clang = "+clang" if {"c", "cxx"} <= set(languages) else "~clang"
        return clang + ("+flang" if "fortran" in languages else "~flang")

    def archspec_name(self) -> str:
        return "clang"
