"""The console on a real terminal, which it must leave as it found it."""

import signal
import termios

import pytest

from tests.googol_tui.cli.terminal import Terminal
from tests.marks import slow_but_the_first

LEAVE_ALTERNATE_SCREEN = "\x1b[?1049l"


@pytest.mark.parametrize("how", slow_but_the_first(["\x11", "\x03", signal.SIGTERM, signal.SIGHUP]), ids=repr)
def test_quitting_restores_the_terminal(tmp_path, how):
    with Terminal("console", "--data", tmp_path) as terminal:
        terminal.expect("No cluster is running")
        if isinstance(how, str):
            terminal.type(how)
        else:
            terminal.process.send_signal(how)
        assert terminal.ended() == 0
        assert LEAVE_ALTERNATE_SCREEN in terminal.raw and "Traceback" not in terminal.text
        assert termios.tcgetattr(terminal.slave) == terminal.modes_before


def test_a_page_key_in_a_palette_that_is_not_yet_drawn_does_no_harm(tmp_path):
    with Terminal("console", "--data", tmp_path) as terminal:
        terminal.expect("No cluster is running")
        terminal.type("\x10\x1b[6~\x1b[6~\x1b[5~")
        terminal.expect("Search for commands")
        terminal.type("\x11")
        assert terminal.ended() == 0


def test_it_ends_when_its_terminal_is_closed(tmp_path):
    with Terminal("console", "--data", tmp_path) as terminal:
        terminal.expect("No cluster is running")
        terminal.hang_up()
        terminal.process.send_signal(signal.SIGHUP)
        assert terminal.ended() is not None
