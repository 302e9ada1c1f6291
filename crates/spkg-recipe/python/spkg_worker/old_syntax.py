"""Reads a spec from a recipe of before Spack 1.0 as the Spack of that day did.

Then, `%` named a compiler and took only a version, so in `%gcc@9 +mpi` the variant was the
package's. Now all that follows `%gcc` is about gcc.
"""

from __future__ import annotations

import functools
import re

from spkg_worker import importer

_QUOTED = r"""'[^']*'|"[^"]*\""""
_COMPILER = r"%\s*[A-Za-z_][\w.-]*(?:\s*@\s*[=\w.:-]*(?:\s*,\s*[=\w.:-]+)*)?"
# These came with Spack 1.0, so a spec that has one was written for it.
_NEWER_SYNTAX = re.compile(r"%%|%\s*\[|%\s*[\w,]+=")


def in_current_syntax(text: str, file: str) -> str:
    """A spec that stands in `file`, spelled so that today's grammar gives it the intended sense."""
    if "%" not in text:
        return text
    repository = importer.loaded_files.get(file)
    return _with_compilers_last(text) if repository and repository.is_legacy else text


@functools.cache
def _with_compilers_last(text: str) -> str:
    if _NEWER_SYNTAX.search(text):
        return text
    spelled, compilers = "", ""
    for position, part in enumerate(re.split(rf"({_QUOTED}|{_COMPILER}|\^)", text)):
        is_token = position % 2 == 1
        if is_token and part.startswith("%"):
            spelled, compilers = spelled + " ", f"{compilers} {part}"
        elif is_token and part == "^":
            spelled, compilers = f"{spelled}{compilers} ^", ""
        else:
            spelled += part
    return (spelled + compilers).strip()
