"""The eComBERT paper's experiments, with the encoder alone, at a size that two cores can train."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.context import Runs, Setup
from benchmarks.encoder_runs import Trained
from benchmarks.peers.packages import MINILM
from benchmarks.results import ResultFile, Row
from benchmarks.suites.accuracy import TOP1
from benchmarks.tables import Tables, grouped, means, plot, table
from benchmarks.task import Task
from offermatch.store import directory
from offermatch.training.export import export_encoder

# The paper's batch, its one triplet an offer, and real offers only.
_COMMON = {
    "steps": 600,
    "batch_size": 32,
    "pretraining_steps": 0,
    "reembed_every": 100,
    "validate_every": 300,
    "in_batch_negatives": False,
    "synthetic_share": 0.0,
}
_FULL = {"layers": 4, "feed_forward_size": 384, "learning_rate": 1e-3, "reembed_every": 200}
_PRETRAINING = (300, 1_200)
_MINERS = ("category-random", "batch-hard", "category-hard")
_SEEDS = 3
_REFERENCE = "category-hard"
_EXPERIMENTS: dict[str, dict[str, Any]] = {
    **{mining: {"mining": mining} for mining in _MINERS},
    "re-embedding every 500": {"reembed_every": 500},
    "untrained": {"steps": 0},
    **{f"pretrained {steps}": {"pretraining_steps": steps, "steps": 0} for steps in _PRETRAINING},
    **{f"pretrained {steps}, fine-tuned": {"pretraining_steps": steps} for steps in _PRETRAINING},
    "MiniLM": {"base": MINILM, "steps": 0},
    "MiniLM, fine-tuned": {"base": MINILM, "steps": 300, "reembed_every": 150},
    "4 layers": _FULL,
    "1 layer, distilled": {"distillation_steps": 600},
    "30,000 tokens": {"vocabulary_size": 30_000},
}
_TIMED = (_REFERENCE, "4 layers", "1 layer, distilled")
_DESCRIBED = {"without descriptions": {}, "with descriptions": {"descriptions": True}}


def runs(setup: Setup) -> Runs:
    for task in setup.largest():
        for name, settings in _EXPERIMENTS.items():
            if not (setup.quick and "base" in settings):
                for seed in range(_SEEDS if name in _MINERS and not setup.quick else 1):
                    yield f"{task.name}-{name}-{seed}", partial(measure, setup, task, name, {**settings, "seed": seed})
    described = [task for task in setup.labelled if any(product.description for product in task.products)]
    for task in sorted(described, key=lambda task: len(task.matches))[-1:]:
        for name, settings in _DESCRIBED.items():
            yield f"{task.name}-{name}-0", partial(measure, setup, task, name, settings)


def measure(setup: Setup, task: Task, name: str, settings: dict[str, Any]) -> Row:
    teacher = setup.work / "models" / f"{task.name}-teacher"
    if "distillation_steps" in settings:
        if not teacher.is_dir():
            measure(setup, task, "4 layers", _FULL)
        settings = {**settings, "teacher": str(teacher)}
    trained = Trained.on(task, setup.config(**{**_COMMON, **settings}))
    if name == "4 layers":
        with directory.writing(teacher) as folder:
            (folder / "encoder").mkdir()
            export_encoder(trained.network, folder / "encoder")
    row = {"experiment": name, **trained.scores()}
    if name in _TIMED and not row["seed"] and not setup.quick:
        row["texts_a_second"] = trained.texts_a_second()
    if name in _MINERS:
        row["active"] = [[one["step"], round(100 * one["active_triplets"], 1)] for one in trained.log]
    return row


def report(results: ResultFile) -> Tables:
    groups = grouped(results.rows(), "experiment")
    first = {row["experiment"]: row for row in results.rows(seed=0)}
    miners = {name: _over_seeds(groups[name]) for name in _MINERS if name in groups}
    curves = {name: np.mean([row["active"] for row in groups[name]], axis=0).tolist() for name in miners}
    if curves:
        plot(results.folder / "active-triplets.png", curves, "Step", "Active triplets, %")

    def compared(reference: str, *names: str, speed: bool = False) -> str:
        """`reference` is what the category-hard run is called here."""
        rows = {name: first.get(_REFERENCE if name == reference else name) for name in names}
        columns = TOP1 | {"validation_mrr": "Validation MRR"}
        columns |= {"texts_a_second": "Texts a processor second"} if speed else {}
        return table("Encoder", {name: row for name, row in rows.items() if row}, columns)

    starts = ["untrained", "fine-tuned only", *(name for name in _EXPERIMENTS if name.startswith(("pre", "MiniLM")))]
    starts[2:] = sorted(starts[2:], key=lambda name: (len(name.partition(",")[0]), name))
    return {
        "Mining": table("Mining", miners, {**TOP1, "range": "Top-1 over seeds", "active": "Active at the end"}),
        "Re-embedding": compared("re-embedding every 100", "re-embedding every 100", "re-embedding every 500"),
        "Pretraining": compared("fine-tuned only", *starts),
        "Size": compared("1 layer", "4 layers", "1 layer", "1 layer, distilled", speed=True),
        "Vocabulary": compared("default vocabulary", "default vocabulary", "30,000 tokens"),
        "Descriptions": compared("", *_DESCRIBED),
    }


def _over_seeds(rows: list[Row]) -> Row:
    top1 = [row["top1"] for row in rows]
    active = float(np.mean([share for row in rows for _, share in row["active"][-10:]]))
    return {**means(rows, TOP1), "range": f"{min(top1)} to {max(top1)}", "active": active}
