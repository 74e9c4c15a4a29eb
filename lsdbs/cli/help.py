"""Lays out a command's --help: some examples, and then its options by topic."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

# Each heading has the names of its options. These come after a command's own.
_SHARED_TOPICS = {
    "Output": "output outfmt",
    "Running on a service": "server token",
    "Running": "threads num_threads device memory checkpoint_every quiet version help",
}


class TopicalCommand(click.Command):
    def __init__(
        self, *given: Any, topics: Mapping[str, str], examples: Sequence[str], **others: Any
    ) -> None:
        """`topics` has the names of the options under each heading, with blanks between them."""
        super().__init__(*given, **others)
        self.topics, self.examples = [*topics.items(), *_SHARED_TOPICS.items()], examples

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            for example in self.examples:  # unwrapped, so that it can be copied
                formatter.write(f"  {example}\n")
        records = {
            each.name: record
            for each in self.get_params(ctx)
            if isinstance(each, click.Option) and (record := each.get_help_record(ctx))
        }
        for heading, names in self.topics:
            if rows := [records.pop(name) for name in names.split() if name in records]:
                with formatter.section(heading):
                    formatter.write_dl(rows, col_max=26)
