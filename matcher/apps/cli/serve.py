"""offermatch serve"""

import argparse
import os
from pathlib import Path
from typing import Any

from offermatch.apps.cli.judge import add_judge_options, llm_of


def register(commands: Any) -> None:
    about = "serve a model over HTTP, with a page for reviewing offers"
    parser = commands.add_parser("serve", help=about, description=f"S{about[1:]}.")
    parser.add_argument("model", metavar="MODEL", help="a model directory, or an empty folder to begin on the page")
    parser.add_argument("--port", type=int, metavar="N", default=8000, help="0 takes any free one (default: 8000)")
    parser.add_argument(
        "--host", metavar="ADDRESS", default="127.0.0.1", help="any but loopback needs a token (default: 127.0.0.1)"
    )
    parser.add_argument(
        "--token", help="what clients must send (default: OFFERMATCH_TOKEN, which other users cannot see in ps)"
    )
    about = "show pictures on the review page; the browser then loads them from the shops' own servers"
    parser.add_argument("--pictures", action="store_true", help=about)
    add_judge_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from offermatch.apps.review.judging import Judging
    from offermatch.apps.service.server import serve

    token = options.token if options.token is not None else os.environ.get("OFFERMATCH_TOKEN") or None
    serve(
        Path(options.model),
        options.host,
        options.port,
        token,
        options.pictures,
        Judging(llm_of(options), options.llm_limit),
    )
