"""Reads and trims the dynamic section of ELF files, for the recipes of compilers and libcs.

spkg does the work. Paths and names cross the pipe as lists of bytes, since they need not be text.
"""

from __future__ import annotations

import os
from typing import Any, BinaryIO

from spack.util.files import Path
from spkg_runtime.channel import Refusal, ask


class ElfParsingError(Exception):
    """The file is not an ELF file, or is damaged."""


def _ask_about(path: Path, question: str, **arguments: Any) -> Any:
    try:
        answer = ask(question, path=list(os.fsencode(os.path.abspath(path))), **arguments)
    except Refusal as refusal:
        raise OSError(str(refusal)) from None
    if answer is None:
        raise ElfParsingError(f"{path} is not an ELF file")
    return answer


class ElfFile:
    """What an ELF file says about its machine, its loader and the libraries it needs."""

    def __init__(self, path: Path) -> None:
        facts = _ask_about(path, "elf")
        self.is_64_bit: bool = facts["is_64_bit"]
        self.is_little_endian: bool = facts["is_little_endian"]
        self.is_linked: bool = facts["is_linked"]
        self.machine: int = facts["processor"]
        self.pt_interp_str = bytes(facts["interpreter"])
        self.dt_needed_strs = [bytes(name) for name in facts["needed"]]
        self.dt_soname_str = bytes(facts["soname"])
        self.dt_rpath_str = bytes(facts["search_path"])
        self.has_pt_interp = bool(self.pt_interp_str)
        self.has_needed = bool(self.dt_needed_strs)
        self.has_soname = bool(self.dt_soname_str)
        self.has_rpath = bool(self.dt_rpath_str)


def parse_elf(
    f: BinaryIO, interpreter: bool = False, dynamic_section: bool = False, only_header: bool = False
) -> ElfFile:
    """Reads an open program or shared library, all of it, whichever parts are asked for."""
    f.flush()
    elf = ElfFile(f.name)
    if not elf.is_linked:
        raise ElfParsingError(f"{f.name} is neither a program nor a shared library")
    return elf


def get_elf_compat(path: Path) -> tuple[bool, bool, int]:
    """A value that is equal for files that can be linked together."""
    elf = ElfFile(path)
    return elf.is_64_bit, elf.is_little_endian, elf.machine


def delete_rpath(path: Path) -> None:
    """Removes a file's RPATH and RUNPATH."""
    _ask_about(path, "remove_search_paths")


def delete_needed_from_elf(f: BinaryIO, elf: ElfFile, needed: bytes) -> None:
    """Removes one needed library from a file that is open for reading and writing."""
    f.flush()
    _ask_about(f.name, "remove_needed", library=list(needed))
