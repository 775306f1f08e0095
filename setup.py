"""A shim for tools that look for setup.py. All metadata is in pyproject.toml."""

from setuptools import setup

setup()
