import os
import signal
import sys

from nodes.runtime.supervisor import NodeSpec, Supervisor
from tests.processes import until


def test_a_restart_that_the_system_refuses_is_reported_and_tried_again(tmp_path, monkeypatch):
    python, pid_file, notices = tmp_path / "python", tmp_path / "pid", []
    python.write_text(f'#!/bin/sh\necho $$ > "{pid_file}"\nexec cat\n')
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))

    def pid():
        return int((pid_file.exists() and pid_file.read_text()) or 0)

    supervisor = Supervisor(tmp_path / "logs", notices.append)
    supervisor.start(NodeSpec("node", []))
    try:
        first = until(pid)
        python.chmod(0o600)
        os.kill(first, signal.SIGKILL)
        until(lambda: notices == ["node cannot be started yet: Permission denied."])
        python.chmod(0o700)
        until(lambda: pid() not in (0, first), "the node to run again")
    finally:
        supervisor.stop()
