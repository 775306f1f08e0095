"""Messages, as the console and the web's pages word them."""

import pytest

from rmi.advice import reword


@pytest.mark.parametrize(
    ("message", "on_the_web"),
    [
        ("It is paused. `googol resume 2` continues it.", "It is paused. The crawl's Resume button continues it."),
        ("If so, `googol recrawl 1 --accept` applies it.", "If so, the crawl's Accept button applies it."),
        ("Add it with `googol enqueue http://h/a--b`.", "Add it with the form “Crawl a site”."),
        ("`googol crawls` lists them.", "The Crawl page lists them."),
        ("(--scope prefix). --scope host would include it.", "(“Scope: prefix”). “Scope: host” would include it."),
        ("It reached --max-pages 5. Raise --depth to go on.", "It reached “Max pages: 5”. Raise “Depth” to go on."),
        ("--allow-network fd00::1 would allow it.", "“Networks: fd00::1” would allow it."),
        ("It matches --exclude '/old --depth/'.", "It matches “Exclude: /old --depth/”."),
        ("--every changed from 12h to the default.", "“Recrawl every” changed from 12h to the default."),
        ("--header 'Cookie' was added.", "“Headers: Cookie” was added."),
    ],
)
def test_flags_and_commands_become_controls(message, on_the_web):
    assert reword(message, "web") == on_the_web
    assert "googol" not in reword(message, "console")


@pytest.mark.parametrize(
    "message",
    ["`googol node downloader` starts one.", "It redirects to http://h/--depth.", "Use `googol up --depth 1`."],
)
def test_what_has_no_control_stays(message):
    assert reword(message, "web") == reword(message, "console") == message
