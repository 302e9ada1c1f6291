"""Reads a spec from a recipe of before Spack 1.0 as the Spack of that day did.

Then, `%` named a compiler and took only a version, so in `%gcc@9 +mpi` the variant was the
package's. Now all that follows `%gcc` is about gcc, and `%` names any direct dependency: `%clang`
would be true of a package that merely links LLVM. Also, `=` could have spaces around it, and a
version could end in a dot.
"""

from __future__ import annotations

import functools
import re

from spkg_runtime import repositories

_QUOTED = r"""'[^']*'|"[^"]*\""""
_COMPILER = r"%\s*[A-Za-z_][\w.-]*(?:\s*@\s*[=\w.:-]*(?:\s*,\s*[=\w.:-]+)*)?"
_MAY_DIFFER = re.compile(r"%| =|= |\d\.$")
# These came with Spack 1.0, so a spec that has one was written for it.
_NEWER_SYNTAX = re.compile(r"%%|%\s*\[|%\s*[\w,]+=")


def in_current_syntax(text: str, file: str) -> str:
    """A spec that stands in `file`, spelled so that today's grammar gives it the intended sense."""
    if not _MAY_DIFFER.search(text):
        return text
    repository = repositories.loaded_files.get(file)
    if not repository or not repository.is_legacy:
        return text
    # Until 1.0 every package had a C compiler, and was said to be built by that.
    return _respelled(text, "%c=" if repository.era < (1, 0) else "%")


@functools.cache
def _respelled(text: str, mark: str) -> str:
    if _NEWER_SYNTAX.search(text):
        return text
    text = re.sub(rf"({_QUOTED})|\s*=\s*", lambda found: found[1] or "=", text).rstrip(".")
    spelled, compilers = "", ""
    for position, part in enumerate(re.split(rf"({_QUOTED}|{_COMPILER}|\^)", text)):
        is_token = position % 2 == 1
        if is_token and part.startswith("%"):
            spelled, compilers = spelled + " ", f"{compilers} {mark}{part[1:].lstrip()}"
        elif is_token and part == "^":
            spelled, compilers = f"{spelled}{compilers} ^", ""
        else:
            spelled += part
    return (spelled + compilers).strip()
