"""Small facts about the user, URLs and file names."""

from __future__ import annotations

import os
import pwd


def get_user() -> str:
    """The name of the user who runs the build."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # A container may run as a user who has no entry.
        return os.environ.get("USER") or str(os.getuid())


def join_url(base: str, *components: str, resolve_href: bool = False) -> str:
    """Appends to a URL. With `resolve_href`, its last part is replaced, as a browser does."""
    from urllib.parse import urljoin  # Slow to import.

    folder = base if resolve_href or base.endswith("/") else base + "/"
    return urljoin(folder, "/".join(components))


def shared_library_suffix(_spec: object) -> str:
    return "so"


def static_library_suffix(_spec: object) -> str:
    return "a"
