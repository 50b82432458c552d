"""The options that switch a language model on as the judge."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from offermatch.apps.cli.saying import say
from offermatch.core.errors import InputError

if TYPE_CHECKING:
    from offermatch.model.judging.consultation import Consultation
    from offermatch.model.judging.llm import LLM
    from offermatch.store.model import Model


def add_judge_options(parser: argparse.ArgumentParser) -> None:
    about = (
        "A language model reads what is in doubt. Titles and prices are sent to it, with the key in OFFERMATCH_LLM_KEY."
    )
    group = parser.add_argument_group("the judge", about)
    group.add_argument("--llm", metavar="NAME", help="the model's name at its server")
    group.add_argument("--llm-url", metavar="URL", help="the server's address, such as http://127.0.0.1:11434/v1")
    group.add_argument("--llm-limit", metavar="N", type=int, help="the most questions to ask in one run")


def llm_of(options: argparse.Namespace) -> "LLM | None":
    if options.llm is None:
        if options.llm_url is not None or options.llm_limit is not None:
            raise InputError("--llm-url and --llm-limit need a language model. Name it with --llm.")
        return None
    from offermatch.model.judging.consultation import check_limit
    from offermatch.model.judging.llm import LLM

    check_limit(options.llm_limit)
    return LLM(options.llm, options.llm_url or "")


@contextmanager
def consulting(options: argparse.Namespace, model: "Model | None") -> "Iterator[Consultation | None]":
    """`model` keeps the answers. What the judge did is printed when the block ends."""
    if (llm := llm_of(options)) is None:
        yield None
        return
    from offermatch.model.judging.consultation import Consultation
    from offermatch.model.judging.notebook import Notebook
    from offermatch.runtime.progress import counting

    notebook = model.notebook if model else Notebook()
    with counting("asking the judge", "question", least=0) as progress:
        consultation = Consultation(llm, options.llm_limit, notebook, say, progress)
        yield consultation
    report = consultation.report
    say(*report.summary(), judge={"asked": report.asked, "settled": report.settled, "is_trusted": report.is_trusted})
