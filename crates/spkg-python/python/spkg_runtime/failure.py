"""An exception as data for Rust: what went wrong, and where in the recipes."""

from __future__ import annotations

import os
from typing import Any

from spkg_runtime import repositories


def describe_failure(error: BaseException) -> dict[str, Any]:
    """Describe `error` with the frames of recipe code only, outermost first."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    trace = [
        {"file": frame.filename, "line": frame.lineno, "function": frame.name, "text": frame.line}
        for frame in frames
        if frame.filename in repositories.loaded_files
    ]
    message = str(error)
    if isinstance(error, SyntaxError) and error.filename in repositories.loaded_files:
        message = error.msg
        text = (error.text or "").strip()
        trace.append({"file": error.filename, "line": error.lineno, "function": "", "text": text})
    elif isinstance(error, SystemExit):
        message = f"the recipe asked to exit with status {error.code}"
    if os.environ.get("SPKG_TRACEBACK"):
        message += "\n" + "".join(traceback.format_tb(error.__traceback__))
    for frame in trace:
        frame.update(line=frame["line"] or 0, text=frame["text"] or "")
    # A recipe's own line says more than that of the build system which it called.
    blamed = [frame for frame in trace if str(frame["file"]).endswith("/package.py")] or trace
    if isinstance(error, SyntaxError):
        blamed = trace
    return {
        "kind": type(error).__name__,
        "message": message.encode("utf-8", "replace").decode("utf-8"),
        "file": blamed[-1]["file"] if blamed else None,
        "line": blamed[-1]["line"] if blamed else None,
        "traceback": trace,
    }
