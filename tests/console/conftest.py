from tests.cli.conftest import site

__all__ = ["site"]
