from tests.googol_tui.cli.conftest import site

__all__ = ["site"]
