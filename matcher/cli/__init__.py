"""The `offermatch` command. Each subcommand imports what it needs only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence

from offermatch.cli import changes, dedup, evaluate, inspect, match, serve, train
from offermatch.errors import OfferMatchError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="offermatch", description="Match sellers' offers to a product catalog.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (train, match, dedup, evaluate, inspect, changes, serve):
        command.register(commands)
    options = parser.parse_args(arguments)
    try:
        options.run(options)
    except OfferMatchError as error:
        print(f"offermatch: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\noffermatch: interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0
