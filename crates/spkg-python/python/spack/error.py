"""The exceptions that recipes raise and catch."""

from __future__ import annotations

from typing import Any


class SpackAPIWarning(UserWarning):
    """A recipe uses a part of the package API that is deprecated."""


class SpackError(Exception):
    """An error with a one-line message and, optionally, details."""

    def __init__(self, message: str, long_message: str | None = None) -> None:
        super().__init__(message, long_message)
        self.message = message
        self.long_message = long_message

    def __str__(self) -> str:
        return "\n    ".join(str(part) for part in (self.message, self.long_message) if part)


class SpecError(SpackError):
    """A spec is malformed, or lacks what was asked of it."""


class UnsatisfiableSpecError(SpecError):
    """Two specs contradict each other."""


class CompilerError(SpackError):
    """A compiler lacks a language or a feature."""


class FetchError(SpackError):
    """Sources cannot be had."""


class PackageError(SpackError):
    """A recipe is wrong."""


class NoURLError(PackageError):
    """A recipe gives no address for a version."""

    def __init__(self, cls: type) -> None:
        super().__init__(f"{cls.__name__} gives no URL to download from")


class InstallError(SpackError):
    """A build cannot go on."""

    def __init__(self, message: str, long_msg: str | None = None, pkg: Any = None) -> None:
        super().__init__(message, long_msg)
        self.pkg = pkg


class NoLibrariesError(SpackError):
    """No library was found. Takes a message, or a package's name and the folder searched."""

    def __init__(self, message_or_name: str, prefix: str | None = None) -> None:
        if prefix is not None:
            message_or_name = f"found no libraries of {message_or_name} in {prefix}"
        super().__init__(message_or_name)


class NoHeadersError(SpackError):
    """No header was found."""


class NothingFoundError(AttributeError):
    """A recipe's `libs`, `headers` or like attribute gave None."""


class UnsupportedPlatformError(SpackError):
    """The operation exists only on another operating system."""
