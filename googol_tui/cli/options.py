"""Flags that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from rmi.crawl_settings import SETTINGS, Setting, SettingsChange, Stage, read_settings
from rmi.limits.cluster import PARTITIONS
from rmi.setting_types import Choice, Switch

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def cluster_options(command: Command) -> Command:
    """Adds --data, --nameserver and --key, and passes them on as `cluster`."""

    @click.option(
        "--data", envvar="GOOGOL_DATA", metavar="DIR", type=click.Path(path_type=Path), help="The data folder."
    )
    @click.option("--nameserver", envvar="GOOGOL_NAMESERVER", metavar="HOST:PORT", help="A cluster's name server.")
    @click.option("--key", envvar="GOOGOL_KEY", metavar="FILE", type=click.Path(path_type=Path), help="Its key.")
    @functools.wraps(command)
    def with_cluster(data: Path | None, nameserver: str | None, key: Path | None, **others: Any) -> Any:
        from rmi.discovery import Cluster

        return command(cluster=Cluster(data, nameserver, key), **others)

    return with_cluster


opensearch_option: Decorator = click.option(
    "--opensearch", metavar="URL", help="Keep the pages in OpenSearch; `off` to stop that."
)
partitions_option: Decorator = click.option(
    "--partitions",
    type=click.IntRange(1, PARTITIONS),
    metavar="N",
    help="Parts of the index, fixed at the first start. [default: 1]",
)


def web_options(command: Command) -> Command:
    """Adds the web server's flags, under the names of its options."""
    file = click.Path(exists=True, dir_okay=False, path_type=Path)
    port = click.IntRange(0, 65535)
    for flag in (
        click.option("--public-url", metavar="URL", help="Where a reverse proxy publishes the web page."),
        click.option("--cert-key", type=file, metavar="FILE", help="The certificate's private key."),
        click.option("--cert", type=file, metavar="FILE", help="A certificate, to serve HTTPS."),
        click.option("--host", default="127.0.0.1", show_default=True, help="The web page's address."),
        click.option(
            "--port", type=port, default=8080, envvar="GOOGOL_PORT", metavar="N", help="Its port. [default: 8080]"
        ),
    ):
        command = flag(command)
    return command


def crawl_options(*stages: Stage, without: str = "") -> Decorator:
    """Adds the flags of the crawl settings for those stages, and passes their values on as `settings`."""
    return lambda command: _setting_options(command, stages, without, lambda change: {"settings": change.settings})


def change_options(command: Command) -> Command:
    """Adds the flags of all crawl settings and --unset, and passes them on as `change`."""
    names = click.Choice([setting.flag.removeprefix("--") for setting in SETTINGS.values()])
    unset = click.option(
        "--unset",
        multiple=True,
        type=names,
        metavar="FLAG",
        help="Set an existing crawl's flag back to its default, as in --unset depth.",
    )
    return _setting_options(unset(command), get_args(Stage), "", lambda change: {"change": change})


def _setting_options(
    command: Command, stages: tuple[Stage, ...], without: str, arguments: Callable[[SettingsChange], dict[str, Any]]
) -> Command:
    offered = [setting for setting in SETTINGS.values() if setting.stage in stages and setting.name != without]

    @functools.wraps(command)
    def with_settings(**values: Any) -> Any:
        given = {setting.name: value for setting in offered if (value := values.pop(setting.name)) not in (None, ())}
        change = read_settings(given, values.pop("unset", ()), name_of=lambda setting: setting.flag)
        return command(**arguments(change), **values)

    decorated: Command = with_settings
    for setting in reversed(offered):
        decorated = _option_for(setting)(decorated)
    return decorated


def _option_for(setting: Setting) -> Decorator:
    if isinstance(setting.type, Switch):
        return click.option(setting.flag, setting.name, is_flag=True, default=None, help=setting.help)
    return click.option(
        setting.flag,
        setting.name,
        type=click.Choice(list(setting.type.meanings)) if isinstance(setting.type, Choice) else str,
        multiple=setting.repeated,
        metavar=setting.type.metavar,
        help=setting.help + " May be repeated." * setting.repeated,
    )
