"""offermatch train"""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from offermatch.apps.cli.inputs import add_ray_option, add_reading_options, open_inputs
from offermatch.apps.cli.saying import say

_SETTINGS = (
    "encoder",
    "base",
    "teacher",
    "mining",
    "steps",
    "seed",
    "device",
    "ignore_condition",
    "multilingual",
    "shards",
)


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "train",
        help="learn a catalog, and save a model",
        description="Learn a catalog, and save a model. After an interruption, the same command resumes.",
    )
    parser.add_argument(
        "catalog", metavar="CATALOG", help="a file of products; or a model, to retrain on its catalog and decisions"
    )
    parser.add_argument("--matches", metavar="FILE", help="confirmed offers, with the columns title and product_id")
    parser.add_argument("--marks", metavar="FILE", help="pairs of products marked same or different, as from dedup")
    about = "words that are the same or different, with the columns word, relation and other"
    parser.add_argument("--glossary", metavar="FILE", help=about)
    about = "match used and refurbished offers to the new product, where by default they go to review"
    parser.add_argument("--ignore-condition", action=argparse.BooleanOptionalAction, help=about)
    about = "for offers in other languages: add a pretrained multilingual encoder, which is downloaded once"
    parser.add_argument("--multilingual", metavar="MODEL_NAME", nargs="?", const=True, help=about)
    parser.add_argument("--out", metavar="MODEL", required=True, help="the model directory to write")
    parser.add_argument("--force", action="store_true", help="replace the retrained model even if the new one is worse")
    parser.add_argument("--recipe", choices=["paper"], help="the eComBERT paper's settings (needs a GPU)")
    parser.add_argument("--encoder", metavar="NAME", help="ecombert (the default), dssm, dae, naml, nrms or starspace")
    parser.add_argument("--base", metavar="MODEL_NAME", help="start from this pretrained model and its tokenizer")
    parser.add_argument("--teacher", metavar="MODEL", help="distil this model's encoder into the new one first")
    parser.add_argument(
        "--mining",
        choices=["category-random", "batch-hard", "category-hard"],
        help="how wrong products are chosen (default: category-hard for ecombert, else category-random)",
    )
    parser.add_argument("--steps", type=int, metavar="N", help="training steps (default: sized to the data)")
    parser.add_argument("--seed", type=int, metavar="N", help="the same seed gives the same model (default: 0)")
    parser.add_argument("--device", metavar="NAME", help="cpu or cuda (default: a GPU where there is one)")
    about = "split the products and their indexes into this many shards (default: one for each million)"
    parser.add_argument("--shards", type=int, metavar="N", help=about)
    add_ray_option(parser)
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from offermatch.engine import Matcher, model_of
    from offermatch.jobs.distributed.connection import workers_at
    from offermatch.store.directory import check_destination
    from offermatch.training import TrainingConfig, check_installed

    check_installed()
    from offermatch.training.entry import train_with
    from offermatch.training.retraining import inherited_config

    changes = {name: getattr(options, name) for name in _SETTINGS if getattr(options, name) is not None}
    config = TrainingConfig.paper(**changes) if options.recipe else TrainingConfig(**changes)
    old = Matcher.load(options.catalog) if Path(options.catalog).is_dir() else None
    if old and not options.recipe and not options.encoder:
        config = replace(inherited_config(model_of(old)), **changes)
    out = Path(options.out).resolve()
    check_destination(out, model_of(old).catalog.store.database if old else None)
    checkpoints = out.with_name(f".{out.name}.training")
    inputs = open_inputs(options, None if old else options.catalog, options.matches)
    catalog, matches = old or inputs[0], inputs[-1] if options.matches is not None else None
    with workers_at(options.ray, next(folder for folder in out.parents if folder.exists())) as workers:
        trained = train_with(workers, catalog, matches, options.marks, options.glossary, config, checkpoints, True)
        trained.save(out, force=options.force)
    figures = {name: model_of(trained).training.get(name) for name in ("expected", "comparison")}
    shutil.rmtree(checkpoints, ignore_errors=True)
    say(f"Saved the model to {options.out}", model=options.out, **figures)
