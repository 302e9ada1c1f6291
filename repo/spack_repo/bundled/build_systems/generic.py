"""Packages that write their own `install` phase."""

from spack.package import GenericBuilder, Package

__all__ = ["GenericBuilder", "Package"]
