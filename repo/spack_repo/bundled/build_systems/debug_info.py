"""Debug information in files of its own."""

import os
from pathlib import Path
from typing import Any, Iterator, List

from spack.package import PackageBase, mkdirp, run_after, variant, which
from spack.util.elf import ElfParsingError, parse_elf


def _linked_files(prefix: str) -> Iterator[Path]:
    for path in sorted(Path(prefix).rglob("*")):
        if path.is_file() and not path.is_symlink():
            try:
                with path.open("rb") as stream:
                    parse_elf(stream)
            except ElfParsingError:
                continue
            yield path


class SeparateDebugInfo(PackageBase):
    """Adds `+separate_debug_info`, which moves DWARF to `.debug/NAME.debug`, where gdb looks."""

    variant("separate_debug_info", default=False, description="Keep debug information apart")

    def flag_handler(self, name: str, flags: List[str]) -> Any:
        """Make sure that there is debug information to move."""
        wanted = name in ("cflags", "cxxflags") and self.spec.satisfies("+separate_debug_info")
        return (["-g", *flags] if wanted else flags), None, None

    @run_after("install", when="+separate_debug_info")
    def move_debug_info(self) -> None:
        """Split each program and shared library. Static libraries keep theirs for the linker."""
        objcopy = which("objcopy", required=True)
        for path in _linked_files(self.prefix):
            apart = os.path.join(path.parent, ".debug", path.name + ".debug")
            mkdirp(os.path.dirname(apart))
            objcopy("--only-keep-debug", str(path), apart)
            objcopy("--strip-debug", f"--add-gnu-debuglink={apart}", str(path))
