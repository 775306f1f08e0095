"""A command on a real pseudo-terminal."""

import os
import pty
import re
import select
import subprocess
import termios

from tests.processes import GOOGOL, environment, until

_ESCAPES = re.compile(r"\x1b\[[0-9;?<>=$ ]*[a-zA-Z]")


class Terminal:
    def __init__(self, *arguments, env=None):
        self.master, self.slave = pty.openpty()
        termios.tcsetwinsize(self.slave, (24, 80))
        self.modes_before = termios.tcgetattr(self.slave)
        self._output = b""
        variables = environment(TERM="xterm-256color", **env or {})
        for name in ("NO_COLOR", "COLUMNS", "LINES"):
            variables.pop(name, None)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave)
        self.process = subprocess.Popen([*GOOGOL, *map(str, arguments)], env=variables, **streams)

    @property
    def raw(self):
        """Everything that was written so far."""
        while self.master is not None and select.select([self.master], [], [], 0)[0]:
            self._output += os.read(self.master, 65536)
        return self._output.decode(errors="replace")

    @property
    def text(self):
        return _ESCAPES.sub("", self.raw)

    def expect(self, text):
        until(lambda: text in self.text, f"{text!r} on the terminal")

    def type(self, keys):
        os.write(self.master, keys.encode())

    def hang_up(self):
        os.close(self.master)
        self.master = None

    def ended(self):
        """The exit status."""
        until(lambda: self.raw is not None and self.process.poll() is not None, "the command to end")
        return self.process.returncode

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        os.close(self.slave)
        if self.master is not None:
            self.hang_up()
