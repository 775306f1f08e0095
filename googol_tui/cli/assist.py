"""The commands that run a job on the gateway: `hackernews` and `ask`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from googol_tui import wording
from googol_tui.cli.connection import connect
from googol_tui.cli.options import cluster_options, json_option
from googol_tui.cli.output import print_json, print_notice, progress
from googol_tui.cli.words import WordsCommand, joined
from googol_tui.wording import plain
from rmi.client import chat_service, hackernews_networks, hackernews_url, job_events
from rmi.contracts import Gateway
from rmi.discovery import Cluster
from rmi.errors import GoogolError
from rmi.jobs import Added, Discard, JobEvent, Missed, Progress, Sources, Words
from rmi.searches import Passage


@contextmanager
def _events_of(gateway: Gateway, job: str) -> Iterator[Iterator[JobEvent]]:
    """A job's events. The job is cancelled on Ctrl-C, or when the output is closed."""
    try:
        yield job_events(gateway, job)
    except (KeyboardInterrupt, BrokenPipeError):
        with suppress(GoogolError):
            gateway.cancel_job(job)
        raise


@click.command("hackernews", cls=WordsCommand)
@click.argument("words", nargs=-1, required=True, metavar="WORD...")
@click.option("--allow-network", multiple=True, metavar="CIDR", help="A private network that stories may link into.")
@json_option
@cluster_options
def hackernews_command(cluster: Cluster, words: tuple[str, ...], allow_network: tuple[str, ...], as_json: bool) -> None:
    """Index the Hacker News top stories that contain the words.

    Only those pages are indexed, not their sites. Exits with 1 when no story was added.

    \b
    Example:
      googol hackernews rust compiler
    """
    gateway = connect(cluster)
    job = gateway.hackernews(joined(words), hackernews_url(cluster), (*hackernews_networks(cluster), *allow_network))
    added: list[dict[str, str]] = []
    missed: list[dict[str, str]] = []
    with _events_of(gateway, job) as events, progress("Hacker News") as bar:
        for event in events:
            match event:
                case Progress(stage, done, total):
                    bar.update(done, total, stage)
                case Added(url, title):
                    added.append({"url": url, "title": title})
                    if not as_json:
                        click.echo(f"{click.style(plain(url), fg='green')}\t{plain(title)}")
                case Missed(url, title, reason):
                    missed.append({"url": url, "title": title, "reason": reason})
                    if not as_json:
                        print_notice(f"Missed {url}: {reason}")
    if as_json:
        print_json({"added": added, "missed": missed})
    else:
        print_notice(wording.stories_added(len(added), len(missed)))
    if not added:
        sys.exit(1)


@click.command("ask", cls=WordsCommand)
@click.argument("words", nargs=-1, required=True, metavar="QUESTION")
@json_option
@cluster_options
def ask_command(cluster: Cluster, words: tuple[str, ...], as_json: bool) -> None:
    """Stream an AI answer from the top results, with its sources.

    GOOGOL_AI_URL, GOOGOL_AI_MODEL and GOOGOL_AI_KEY name an OpenAI-compatible chat service.
    Exits with 1 when the index has nothing to answer from.

    \b
    Example:
      googol ask "How do I cancel an asyncio task?"
    """
    gateway, question = connect(cluster), joined(words)
    answer = ""
    sources: list[Passage] = []
    try:
        with _events_of(gateway, gateway.ask(question, chat_service(cluster))) as events:
            for event in events:
                if isinstance(event, Sources):
                    sources = event.passages
                    if sources and not as_json and sys.stderr.isatty():
                        print_notice(wording.WAITING_FOR_MODEL)
                elif isinstance(event, Discard):
                    answer = ""
                    if not as_json:
                        click.echo("\n\n(That was the model's thinking. Its answer follows.)\n")
                elif isinstance(event, Words):
                    answer += event.text
                    if not as_json:
                        click.echo(wording.plain_lines(event.text), nl=False)
    finally:
        if answer and not as_json and not answer.endswith("\n"):
            click.echo()
    if as_json:
        print_json({"question": question, "answer": answer, "sources": sources})
    elif sources:
        _print_sources(sources)
    if not sources:
        sys.exit(1)


def _print_sources(sources: list[Passage]) -> None:
    click.secho("\nSources", bold=True)
    for number, source in enumerate(sources, 1):
        click.echo(f"[{number}] {plain(source.title)}  {click.style(plain(wording.section_url(source)), fg='green')}")
