"""The `offermatch` command. Each subcommand imports what it needs only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence

from offermatch.apps.cli import catalog, dedup, evaluate, feeds, inspect, match, prices, serve, train, upkeep
from offermatch.apps.cli.saying import add_saying_options, refuse, saying, tolerate_any_console
from offermatch.core.errors import OfferMatchError

_JOBS = {
    "start here": ("train", "match", "inspect"),
    "track sellers' prices, week by week": ("feed", "audit", "prices", "propose"),
    "keep the catalog": ("sync", "add", "remove", "products", "dedup", "merge"),
    "record your answers": ("confirm", "reject", "decisions"),
    "undo and protect": ("changes", "sellers", "backup"),
    "measure and serve": ("info", "evaluate", "serve"),
}


class _Commands:
    """argparse lists subcommands in one block, so this keeps each one's help for a list by job."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._parsers = parser.add_subparsers(metavar="COMMAND", required=True, help="one of those below")
        self._help: dict[str, str] = {}

    def add_parser(self, name: str, help: str, description: str) -> argparse.ArgumentParser:
        self._help[name] = help
        add_saying_options(parser := self._parsers.add_parser(name, description=description))
        return parser

    def by_job(self) -> str:
        blocks = ([f"{job}:", *(f"  {name:<11}{self._help[name]}" for name in names)] for job, names in _JOBS.items())
        return "\n\n".join(map("\n".join, blocks))


class _Version(argparse.Action):
    """Looks the release up only when it is asked for, so that no other command pays for it."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"offermatch {version('offermatch')}")
        parser.exit()


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="offermatch",
        description="Match sellers' offers to a product catalog.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the release and exit")
    commands = _Commands(parser)
    for command in (train, match, feeds, prices, dedup, evaluate, inspect, catalog, upkeep, serve):
        command.register(commands)
    parser.epilog = commands.by_job()
    tolerate_any_console()
    options = parser.parse_args(arguments)
    with saying(options):
        return _run(options)


def _run(options: argparse.Namespace) -> int:
    try:
        options.run(options)
    except OfferMatchError as error:
        return refuse(str(error))
    except KeyboardInterrupt:
        print("\noffermatch: interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place, remedy = error.filename or "A file", "Check the path, the permissions and the free space, also in TMPDIR"
        return refuse(f"{place} cannot be used: {error.strerror or error}. {remedy}.")
    except MemoryError:
        return refuse("The memory ran out. Split the file, or use a larger machine.")
    return 0
