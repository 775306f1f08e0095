"""The site tools that read a file: `grep` and `schedule`."""

import sys
from contextlib import nullcontext
from pathlib import Path

import click

from googol_tui.cli.following import INTERRUPTED, follow
from googol_tui.cli.options import crawl_options, json_option
from googol_tui.cli.output import print_json, print_notice
from googol_tui.wording import plain
from rmi.crawls import CrawlSettings
from rmi.limits import tools as limits
from rmi.sizes import counted
from rmi.tuning import disable_collector


@click.command("grep")
@click.argument("pattern")
@click.argument("source", metavar="[LIST]", default="urls.txt", type=click.Path(readable=False))
@click.option("-o", "--output", metavar="FILE", type=click.Path(path_type=Path), help="Write the matches there.")
@click.option("-i", "--ignore-case", is_flag=True, help="Let upper and lower case match each other.")
@click.option("-F", "--fixed-strings", "fixed", is_flag=True, help="Take the pattern as plain text.")
@click.option("-v", "--invert-match", "invert", is_flag=True, help="Print the URLs that do not match.")
@click.option("--text", is_flag=True, help="Look in the visible text only, not in the markup.")
@click.option("--css", metavar="SELECTOR", help="Look in the text of these elements only.")
@click.option("-n", "--show-line", is_flag=True, help="Print the first matching line after each URL and a tab.")
@click.option("-j", "--jobs", default=limits.GREP_JOBS, show_default=True, metavar="N", help="Fetch N URLs at a time.")
@json_option
@crawl_options("fetching")
def grep_command(
    pattern: str,
    source: str,
    output: Path | None,
    ignore_case: bool,
    fixed: bool,
    invert: bool,
    text: bool,
    css: str | None,
    show_line: bool,
    jobs: int,
    as_json: bool,
    settings: CrawlSettings | None,
) -> int:
    """Print the URLs of a list whose content matches.

    LIST has one URL a line, or is a CSV file with a URL column. It is urls.txt unless given, and - is standard input.
    PATTERN is a regular expression in RE2's syntax. Exits with 1 when nothing matches.

    \b
    Example:
      googol grep -i 'free (shipping|delivery)' shops.csv --text -o results.txt
    """
    from nodes.tools.grep import Finding, grep
    from nodes.tools.lists import read_urls
    from nodes.tools.pattern import Pattern

    matcher = Pattern(pattern, ignore_case=ignore_case, fixed=fixed, text=text, css=css)
    urls = read_urls(source)
    output = None if str(output) == "-" else output
    if output and source != "-" and output.exists() and output.samefile(source):
        raise click.UsageError(f"{output} is the list itself. Name another file for the matches.")
    findings: dict[str, list[Finding]] = {"matched": [], "unmatched": [], "failed": []}
    to_screen = not as_json and (output is None or sys.stdout.isatty())

    def show(batch: list[Finding]) -> None:
        lines = ""
        for finding in batch:
            findings[finding.state].append(finding)
            if finding.state == "failed":
                print_notice(f"{finding.url}: {finding.detail}")
            elif finding.state == "matched":
                lines += plain(finding.url) + (f"\t{finding.detail}\n" if show_line and not invert else "\n")
        if file:
            click.echo(lines, file, nl=False)
        if to_screen:
            click.echo(lines, nl=False)

    run = grep(matcher, urls, invert=invert, jobs=jobs, settings=settings)
    with run, output.open("w", encoding="utf-8") if output else nullcontext() as file:
        finished = follow(run, "Searching", show)
    if as_json:
        print_json(
            {
                "matched": [{"url": finding.url, "line": finding.detail} for finding in findings["matched"]],
                "unmatched": [finding.url for finding in findings["unmatched"]],
                "failed": [{"url": finding.url, "reason": finding.detail} for finding in findings["failed"]],
            }
        )
    click.echo(", ".join(f"{len(found)} {state}" for state, found in findings.items()), err=True)
    return int(not findings["matched"]) if finished else INTERRUPTED


@click.command("schedule")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def schedule_command(file: Path, as_json: bool) -> None:
    """Run a URL scheduler script, and write NAME-out.EXT beside it.

    \b
    Commands, one a line:
      ADD_URLS n            queue the next n URLs
      ESCALONA n            print and remove the first n URLs
      ESCALONA_HOST host n  the same, from one host
      ESCALONA_TUDO         print and remove every URL
      VER_HOST host         print a host's URLs
      LISTA_HOSTS           print every known host
      LIMPA_HOST host       empty a host
      LIMPA_TUDO            forget every URL and host

    \b
    Example:
      googol schedule jobs/monday.txt
    """
    from nodes.tools.script import Script
    from rmi.files import atomic_file

    disable_collector()  # It would double the time for a million URLs.
    script, output, lines = Script(file), file.with_name(f"{file.stem}-out{file.suffix}"), 0
    with atomic_file(output) as out:
        for item in script:
            out.write(f"{item}\n".encode())
            lines += 1
    if script.dropped:
        print_notice(f"Dropped {counted(script.dropped, 'URL')}: not http or https, or an excluded file type.")
    if as_json:
        print_json({"output": str(output), "lines": lines, "dropped": script.dropped})
