"""What needs no cluster: arguments, help, errors and wording."""

import shutil
import subprocess
import unicodedata

import click
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from googol_tui import wording
from googol_tui.cli.main import googol as commands
from googol_tui.cli.output import print_table
from googol_tui.cli.searching import search_command
from rmi.durations import format_duration, parse_duration
from rmi.searches import SearchReply
from rmi.sizes import size
from tests.processes import environment, googol

NAMES = commands.list_commands(None)


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_help_with_an_example(name):
    shown = CliRunner().invoke(commands, [name, "--help"])
    assert shown.exit_code == 0 and "googol " in shown.output.partition("Example")[2]


@pytest.mark.parametrize(
    ("typed", "words", "page"),
    [
        (["a", "-html", "--page", "2", "b"], ("a", "-html", "b"), 2),
        (["--page=3", "-x=1", "-"], ("-x=1", "-"), 3),
        (["pip", "--", "--page", "-h"], ("pip", "--page", "-h"), 1),
        (["--no-deps is ignored"], ("--no-deps is ignored",), 1),
    ],
)
def test_words_may_look_like_flags(typed, words, page):
    parsed = search_command.make_context("search", typed).params
    assert (parsed["words"], parsed["page"]) == (words, page)


@pytest.mark.parametrize(("typed", "message"), [(["a", "--pgae", "2"], "put -- before"), (["a", "--page"], "requires")])
def test_a_mistyped_flag_is_not_searched_for(typed, message):
    with pytest.raises(click.UsageError, match=message):
        search_command.make_context("search", typed)


@pytest.mark.parametrize("arguments", [["search", "a"], ["status", "--watch"], ["enqueue", "127.0.0.1:1", "--json"]])
def test_without_a_cluster_one_line_names_a_remedy(tmp_path, arguments):
    done = googol(*arguments, "--data", tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "googol up" in done.stderr


def test_a_missing_choice_is_reported_in_two_lines():
    cause, _ = googol("completion").stderr.splitlines()
    assert "bash, zsh, fish" in cause


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
def test_completion_loads_into_a_zsh_that_was_never_set_up(tmp_path):
    script = googol("completion", "zsh").stdout + "print $_comps[googol]"
    done = subprocess.run(["zsh", "-fc", script], env=environment(HOME=tmp_path), capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("_googol_completion\n", "")


def test_the_console_refuses_a_pipe(tmp_path):
    done = googol("console", "--data", tmp_path)
    assert done.returncode == 2 and "needs a terminal" in done.stderr


@given(st.text(st.characters(exclude_categories=())) | st.text("a\x1b\x9b\u202e\r\n\x07\udc80"))
def test_plain_text_keeps_its_length_and_has_no_control(text):
    shown = wording.plain(text)
    assert len(shown) == len(text) and "\u202e" not in shown
    assert not {unicodedata.category(character) for character in shown} & {"Cc", "Cs", "Zl", "Zp"}


@given(st.integers(1, 999_999))
def test_a_duration_is_written_as_it_is_typed(seconds):
    assert parse_duration(format_duration(seconds)) == seconds


def test_sizes():
    assert [size(n) for n in (0, 999, 1000, 999_999, 123_456_789)] == [*("0 B", "999 B", "1.0 kB", "1.0 MB", "123 MB")]


def test_each_difference_from_the_request_is_reported():
    notices = wording.search_notices(SearchReply(1, 1, 1, 1.0, "rose", relaxed=True, partial=True, results=[]))
    assert ["“rose”" in notices[0], "every word" in notices[1], "cannot be reached" in notices[2]] == [True] * 3
    (notice,) = wording.search_notices(SearchReply(1, 1, 1, 1.0, None, False, False, [], flags=["-rf"]))
    assert "Searched for -rf as typed" in notice


def test_wide_characters_and_colours_keep_columns_straight(capsys):
    print_table(("NAME", ">PAGES"), [("苔の庭", "1"), (click.style("moss", fg="red"), "1000")])
    assert {cell_len(line) for line in capsys.readouterr().out.splitlines()} == {13}
