"""What Rust tells a worker before its first job."""

from __future__ import annotations

from typing import Any

#: The machine to answer for: `platform`, `os`, `target`, and `machine` as `uname -m` spells it.
host: dict[str, str] = {}

#: The configured `package_attributes`, by package name.
package_attributes: dict[str, dict[str, Any]] = {}
