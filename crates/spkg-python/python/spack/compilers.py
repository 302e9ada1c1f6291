"""What recipes can learn about the compilers that build them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from operator import attrgetter, methodcaller
from typing import Any

from spack.concrete import LANGUAGES, ConcreteSpec
from spack.phase_callbacks import run_after
from spack.spec import Spec
from spack.util.environment import EnvironmentModifications, restored_environment
from spack.util.module_cmd import load_modules
from spack.util.search import find
from spack.util.text import filter_file
from spkg_runtime.channel import ask

#: The language and the package's attribute behind each name of a compiler driver.
_DRIVERS = {"cc": ("c", "cc"), "cxx": ("cxx", "cxx")} | dict.fromkeys(
    ("fc", "f77"), ("fortran", "fortran")
)
#: Attributes of a compiler's package, with the language whose compiler is asked; None for any.
_FORWARDED = {"linker_arg": "c", "stdcxx_libs": "cxx"} | dict.fromkeys(
    ("name", "version", "prefix", "opt_flags", "debug_flags", "openmp_flag")
)


def compiler_spec(node: ConcreteSpec) -> ConcreteSpec | None:
    """The compiler of the first language that a spec uses, if it uses any."""
    return getattr(node, "compiler", None)


class CompilerAdaptor:
    """A package's `self.compiler`: `cc`, `cxx17_flag`, `fc_pic_flag`, `cc_rpath_arg` and so on."""

    def __init__(self, spec: ConcreteSpec) -> None:
        self._spec = spec
        self._first = spec.compiler

    def _package(self, language: str | None) -> Any:
        found = self._spec.dependencies(virtuals=language) if language else [self._first]
        if not found:
            raise AttributeError(f"{self._spec.name} does not depend on the language {language}")
        return found[0].package

    @staticmethod
    def resolve(name: str) -> tuple[str | None, Callable[[Any], Any]] | None:
        """The language whose compiler has an attribute, and how to get it from that package."""
        if name in _FORWARDED:
            return _FORWARDED[name], attrgetter(name)
        if standard := re.fullmatch(r"(c|cxx)(\d\d)_flag", name):
            language, year = standard.groups()
            return language, methodcaller("standard_flag", language=language, standard=year)
        driver, _, detail = name.partition("_")
        if driver in _DRIVERS and detail in ("", "pic_flag", "rpath_arg"):
            language, path = _DRIVERS[driver]
            return language, attrgetter(detail or path)
        return None

    def __getattr__(self, name: str) -> Any:
        resolved = self.resolve(name)
        if resolved is None:
            raise AttributeError(f"a compiler has no attribute `{name}`")
        language, get = resolved
        return get(self._package(language))

    @property
    def extra_rpaths(self) -> list[str]:
        return list(self._first.extra_attributes.get("extra_rpaths", []))

    def implicit_rpaths(self) -> list[str]:
        compilers = self._spec.dependencies(virtuals=LANGUAGES)
        return [path for c in compilers for path in CompilerPropertyDetector(c).implicit_rpaths()]


class CompilerPropertyDetector:
    """What a compiler links against. spkg has it link a program once, and remembers."""

    def __init__(self, compiler_spec: ConcreteSpec) -> None:
        self.spec = compiler_spec

    def _probe(self, fact: str) -> Any:
        package = self.spec.package
        question = {
            "hash": self.spec.dag_hash(),
            "cc": getattr(package, "cc", None),
            "cxx": getattr(package, "cxx", None),
            "libraries": list(getattr(package, "implicit_rpath_libs", ())),
        }
        facts = ask("compiler", **question, environment=None)
        if facts is None:  # It has to be run, in the environment that is configured for it.
            with restored_environment():
                load_modules(self.spec.external_modules or [])
                configured_environment(self.spec).apply_modifications()
                facts = ask("compiler", **question, environment=dict(os.environ))
        return facts[fact]

    def implicit_rpaths(self) -> list[str]:
        """The compiler's own library folders that its programs need on their run path."""
        return list(self._probe("implicit_rpaths"))

    def default_dynamic_linker(self) -> Any:
        return self._probe("dynamic_linker")

    def default_libc(self) -> Spec | None:
        loader = self.default_dynamic_linker()
        return libc_from_dynamic_linker(loader) if loader else None

    def loader_dirs(self) -> list[str]:
        """The real paths of the folders that the dynamic linker searches unasked."""
        return list(self._probe("loader_dirs"))


def configured_environment(spec: ConcreteSpec) -> EnvironmentModifications:
    """The changes under an external's `extra_attributes: environment:`."""
    return EnvironmentModifications.from_configuration(spec.extra_attributes.get("environment", {}))


def parse_dynamic_linker(output: str) -> str | None:
    """The last dynamic linker that a compiler's verbose output names."""
    named = re.findall(r"""-dynamic-linker(?:=|["']?\s+["']?)([^\s"']+)""", output)
    return str(named[-1]) if named else None


def libc_from_dynamic_linker(dynamic_linker: str) -> Spec | None:
    """The C library that a dynamic linker belongs to, as an external."""
    libc = ask("libc", dynamic_linker=dynamic_linker)
    return libc and Spec(f"{libc['name']}@={libc['version']}", external_path=libc["prefix"])


def find_compilers(path_hints: Iterable[str] | None = None, **_options: object) -> list[Spec]:
    """The compilers in these folders, or on `PATH`. Unlike Spack's, it writes no configuration."""
    from spack.detection import by_path  # Only detection needs it.

    found = by_path(ask("tagged", tag="compiler"), path_hints=path_hints)
    return [spec for specs in found.values() for spec in specs]


def filter_compiler_wrappers(
    *files: str,
    after: str = "install",
    relative_root: str | None = None,
    ignore_absent: bool = True,
    backup: bool = False,
    recursive: bool = False,
    **_options: object,
) -> None:
    """In a class body: has these installed files name the real compilers, not the wrappers."""

    def unwrap(owner: Any) -> None:
        found = find(os.path.join(owner.prefix, relative_root or ""), files, recursive)
        paths = [path for path in found if not os.path.islink(path)]
        for old, new in _wrapper_traces(owner.spec):
            filter_file(old, new, *paths, string=True, ignore_absent=ignore_absent, backup=backup)

    run_after(after)(unwrap)


def _wrapper_traces(spec: ConcreteSpec) -> list[tuple[str, str]]:
    """What the wrapper leaves in scripts, and what belongs there. Longer texts come first."""
    traces: dict[str, str] = {}
    for driver, (language, attribute) in _DRIVERS.items():
        if language in spec:
            compiler = spec[language].package
            wrapper, real = os.environ.get(driver.upper()), getattr(compiler, attribute)
            for spelling in (wrapper, os.path.realpath(wrapper)) if wrapper and real else ():
                traces.setdefault(spelling, real)
            for linker_arg in (compiler.linker_arg, "-Wl,"):
                traces[f"{linker_arg}--enable-new-dtags"] = ""
    return sorted(traces.items(), key=lambda trace: -len(trace[0]))
