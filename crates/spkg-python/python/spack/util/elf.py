"""Reads and trims the dynamic section of ELF files, for the recipes of compilers and libcs."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple

from spack.util.files import Path

_PT_LOAD, _PT_DYNAMIC, _PT_INTERP = 1, 2, 3
_DT_NULL, _DT_NEEDED, _DT_STRTAB, _DT_SONAME, _DT_RPATH, _DT_RUNPATH = 0, 1, 5, 14, 15, 29


class ElfParsingError(Exception):
    """The file is not an ELF file, or is damaged."""


class _Segment(NamedTuple):
    kind: int
    offset: int
    address: int
    size: int


class ElfFile:
    """What an ELF file says about its machine, its loader and the libraries it needs."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        magic, width, order = self._read("4sBB", 0)
        if magic != b"\x7fELF":
            raise ElfParsingError("not an ELF file")
        self.is_64_bit = bool(width == 2)
        self.is_little_endian = bool(order == 1)
        self._order = "<" if self.is_little_endian else ">"
        self._entry_layout = self._order + ("qQ" if self.is_64_bit else "iI")
        (self.machine,) = self._read(self._order + "H", 18)

        self._segments = self._read_segments()
        self._entries = self._read_entries()
        loader = self._segment(_PT_INTERP)
        self.pt_interp_str = self._string(loader.offset) if loader else b""
        self.dt_needed_strs = self._strings(_DT_NEEDED)
        self.dt_soname_str = b"".join(self._strings(_DT_SONAME))
        self.dt_rpath_str = b":".join(self._strings(_DT_RPATH, _DT_RUNPATH))
        self.has_pt_interp = bool(self.pt_interp_str)
        self.has_needed = bool(self.dt_needed_strs)
        self.has_soname = bool(self.dt_soname_str)
        self.has_rpath = bool(self.dt_rpath_str)

    def _read(self, layout: str, offset: int) -> tuple[Any, ...]:
        self._file.seek(offset)
        try:
            return struct.unpack(layout, self._file.read(struct.calcsize(layout)))
        except struct.error:
            raise ElfParsingError("the file is too short for an ELF file") from None

    def _read_segments(self) -> list[_Segment]:
        header, row = ("32xQ14xHH", "I4xQQ8xQ") if self.is_64_bit else ("28xI10xHH", "III4xI")
        start, stride, count = self._read(self._order + header, 0)
        return [_Segment(*self._read(self._order + row, start + n * stride)) for n in range(count)]

    def _segment(self, kind: int) -> _Segment | None:
        return next((segment for segment in self._segments if segment.kind == kind), None)

    def _read_entries(self) -> list[tuple[int, int]]:
        table = self._segment(_PT_DYNAMIC)
        if table is None:
            return []
        offsets = range(
            table.offset, table.offset + table.size, struct.calcsize(self._entry_layout)
        )
        return [self._read(self._entry_layout, offset) for offset in offsets]

    def _string(self, offset: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(1 << 16).partition(b"\0")[0]

    def _dynamic_string(self, index: int) -> bytes:
        address = dict(self._entries).get(_DT_STRTAB, -1)
        for segment in self._segments:
            if segment.kind == _PT_LOAD and 0 <= address - segment.address < segment.size:
                return self._string(segment.offset + address - segment.address + index)
        raise ElfParsingError("the file has no string table")

    def _strings(self, *tags: int) -> list[bytes]:
        return [self._dynamic_string(value) for tag, value in self._entries if tag in tags]

    def _delete_entries(self, unwanted: Callable[[int, int], bool]) -> None:
        """Moves the other entries up, and pads the table to its old size."""
        table = self._segment(_PT_DYNAMIC)
        kept = [entry for entry in self._entries if not unwanted(*entry)]
        if table is not None:
            self._entries = kept + [(_DT_NULL, 0)] * (len(self._entries) - len(kept))
            self._file.seek(table.offset)
            self._file.write(b"".join(struct.pack(self._entry_layout, *e) for e in self._entries))


def parse_elf(
    f: BinaryIO, interpreter: bool = False, dynamic_section: bool = False, only_header: bool = False
) -> ElfFile:
    """Reads an open ELF file. Everything is read, whichever parts are asked for."""
    return ElfFile(f)


def get_elf_compat(path: Path) -> tuple[bool, bool, int]:
    """A value that is equal for files that can be linked together."""
    with open(path, "rb") as file:
        elf = ElfFile(file)
    return elf.is_64_bit, elf.is_little_endian, elf.machine


def delete_rpath(path: Path) -> None:
    """Removes a file's RPATH and RUNPATH."""
    with open(path, "rb+") as file:
        ElfFile(file)._delete_entries(lambda tag, _: tag in (_DT_RPATH, _DT_RUNPATH))


def delete_needed_from_elf(f: BinaryIO, elf: ElfFile, needed: bytes) -> None:
    """Removes one needed library from a file that is open for reading and writing."""
    elf._delete_entries(lambda tag, at: tag == _DT_NEEDED and elf._dynamic_string(at) == needed)
