import fcntl

from rmi.files import write_atomically


def test_the_file_and_its_folder_are_flushed_from_the_drive_where_the_system_can(tmp_path, monkeypatch):
    commands = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: commands.append(command))
    write_atomically(tmp_path / "file", b"kept")
    assert (commands, (tmp_path / "file").read_bytes()) == ([51, 51], b"kept")
