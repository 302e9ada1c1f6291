"""The line to Rust: one JSON document a line, in both directions.

The socket arrives as standard input. It moves to a descriptor that children do not inherit, so
nothing that a recipe prints or starts can reach it.
"""

from __future__ import annotations

import _thread
import fcntl
import json
import os
from typing import Any, BinaryIO

# Above the descriptors that make's jobserver and shell redirections use.
_FIRST_PRIVATE_DESCRIPTOR = 100

encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_turn = _thread.allocate_lock()
_reader: BinaryIO
_writer: BinaryIO


class Refusal(Exception):
    """Rust could not answer a question. The message says why."""


class Encoded(str):
    """A job's result that is JSON already."""


def connect() -> None:
    """Take over the socket, and leave an empty standard input in its place."""
    global _reader, _writer
    descriptor = fcntl.fcntl(0, fcntl.F_DUPFD_CLOEXEC, _FIRST_PRIVATE_DESCRIPTOR)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    _reader = os.fdopen(descriptor, "rb")
    _writer = os.fdopen(descriptor, "wb", closefd=False)


def send(message: dict[str, Any]) -> None:
    result = message.get("done")
    text = f'{{"done":{result}}}' if isinstance(result, Encoded) else encode(message)
    _writer.write(text.encode("ascii") + b"\n")
    _writer.flush()


def receive() -> Any:
    """The next message. The process ends when Rust has hung up."""
    line = _reader.readline()
    if not line:
        os._exit(0)
    return json.loads(line)


def ask(question: str, /, **arguments: Any) -> Any:
    """Put a question to the services of the running job, and wait for the answer."""
    with _turn:
        send({"ask": [question, arguments]})
        reply = receive()
    if "Err" in reply:
        raise Refusal(reply["Err"])
    return reply["Ok"]


def disconnect() -> None:
    """In a fork, let go of the parent's socket."""
    _writer.close()
    _reader.close()
