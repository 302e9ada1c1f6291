"""Helpers for files, programs and the environment, on which the package API is built."""
