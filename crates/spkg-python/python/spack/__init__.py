"""Spack's package API, as spkg provides it to recipes."""
