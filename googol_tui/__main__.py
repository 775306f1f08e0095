"""`python -m googol_tui` is the `googol` command."""

from googol_tui.cli.main import main

main()
