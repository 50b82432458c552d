"""Checking a command's outputs before it does any work."""

from collections.abc import Mapping
from pathlib import Path

from offermatch.apps.cli.saying import say


def check_outputs(outputs: Mapping[str, str | None], model: str | None, *inputs: str | None) -> None:
    """`outputs` holds each option's path, if it has one. `model` may also be a catalog file."""
    from offermatch.io import output
    from offermatch.jobs.unimported import check_replaceable
    from offermatch.store.store import Store

    output.check_outputs(outputs, [model, *inputs])
    if output.STANDARD_OUTPUT in outputs.values():
        say(out=output.STANDARD_OUTPUT)
    existing = [path for option, path in outputs.items() if path and Path(path).is_file() and option != "--review"]
    store = Store.open(Path(model)) if existing and model and Path(model).is_dir() else None
    for path in existing:  # dedup keeps what people wrote in its review file
        check_replaceable(path, store)
