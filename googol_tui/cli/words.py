"""Argument parsing for the commands that take search words."""

import click

from googol_tui.wording import plain


class WordsCommand(click.Command):
    """Takes `-word` as a word to leave out, where Click would see the four flags -w, -o, -r and -d."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {name: o for o in self.get_params(ctx) if isinstance(o, click.Option) for name in o.opts}
        flags: list[str] = []
        words: list[str] = []
        remaining = iter(args)
        for argument in remaining:
            name, has_value, _ = argument.partition("=")
            if argument == "--":
                words.extend(remaining)
            elif name in options:
                flags.append(argument)
                if not options[name].is_flag and not has_value:
                    if (value := next(remaining, None)) is None:
                        return super().parse_args(ctx, flags)
                    flags.append(value)
            elif argument.startswith("--") and " " not in argument and not ctx.resilient_parsing:
                raise click.UsageError(f"No such option: {name}. To use it as a word, put -- before the words.", ctx)
            else:
                words.append(argument)
        return super().parse_args(ctx, [*flags, "--", *words])


def joined(words: tuple[str, ...]) -> str:
    return plain(" ".join(words))
