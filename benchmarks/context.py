"""What every suite is given: the tasks, a work folder, and settings that keep a score honest."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from benchmarks.example_data import write_example_data
from benchmarks.results import Row
from benchmarks.task import FILES, Task
from offermatch.core.errors import InputError
from offermatch.model.ranking.scorer import Scorer
from offermatch.training import TrainingConfig
from offermatch.training.ranker import context
from offermatch.training.ranker.general import catalogs_in, synthetic_training_set, task_training_set, write_general
from offermatch.training.ranker.weighing import Example, examples_of, fit_stage

Runs = Iterator[tuple[str, Callable[[], Row]]]  # each with its name

_PUBLIC = ("tasks", "feeds", "extra", "languages")  # what the shipped trees were built from, in that order
_FEW_TITLES = 0.02
_FOLDS = 4  # each takes minutes to fit
_QUICK = {"hidden_size": 32, "feed_forward_size": 32, "batch_size": 16}
_task_training_set, _synthetic_training_set = cache(task_training_set), cache(synthetic_training_set)
_pair_examples, _synthetic_pair_examples = cache(context.examples_of), cache(context.synthetic_examples)


@cache
def _titles(folder: Path) -> set[str]:
    return {product.title for product in Task(folder).products}


@cache
def _examples(task: Path, general: Path) -> list[Example]:
    return examples_of(task, Scorer.untrained("ranker", str(general)))


def _overlap(folder: Path, own: Path) -> bool:
    return len(_titles(folder) & _titles(own)) > _FEW_TITLES * min(len(_titles(folder)), len(_titles(own)))


@dataclass(frozen=True)
class Setup:
    tasks: list[Task]  # those to measure
    known: list[Task]  # all in the data folder
    pairs: list[Path]
    work: Path
    quick: bool

    @classmethod
    def of(cls, data: Path | None, pairs: Path | None, names: Sequence[str] | None, work: Path, quick: bool) -> Self:
        data = data or write_example_data(work / "data")
        folders = sorted({file.parent for file in (*data.glob("*/catalog.csv"), *data.glob("catalog.csv"))})
        known = [Task(folder.resolve()) for folder in folders if all((folder / name).is_file() for name in FILES)]
        if not known:
            raise InputError(f"{data} holds no task: a folder with {', '.join(FILES)}.")
        if unknown := sorted(set(names or ()) - {task.name for task in known}):
            raise InputError(f"{data} has no task {unknown[0]}; it has {', '.join(task.name for task in known)}.")
        pairs = pairs or data.resolve().parent / "pairs"
        sets = sorted(file.parent for file in pairs.glob("*/train.csv") if not names or file.parent.name in names)
        work.mkdir(parents=True, exist_ok=True)
        return cls([task for task in known if not names or task.name in names], known, sets, work, quick)

    @property
    def labelled(self) -> list[Task]:
        return [task for task in self.tasks if task.matches]

    def largest(self) -> list[Task]:
        """The task with most matches, if any has some."""
        return sorted(self.labelled, key=lambda task: len(task.matches))[-1:]

    def config(self, **settings: Any) -> TrainingConfig:
        if self.quick:
            settings = {"steps": 4, **settings, **_QUICK}
            settings = {name: min(value, 4) if name.endswith("steps") else value for name, value in settings.items()}
        return TrainingConfig(**settings)

    def model_path(self, task: Task, labels: bool = True) -> Path:
        return self.work / "models" / f"{task.name}-{'labels' if labels else 'no-labels'}"

    def general_ranker(self, name: str) -> str | None:
        """The shipped trees have learned from the public catalogs, so each gets trees that learned from the others.

        A task that is alone is measured with the shipped trees.
        """
        others = self.other_catalogs(name)
        if not others or (len(self.known) == 1 and self.known[0].folder.parent.name not in _PUBLIC):
            return None
        folder = self._without(name)
        scored = sorted((task for task in others if task.parent.name != "extra"), key=lambda task: task.name)
        if not (folder / "weighing.txt").exists():
            print(f"{name}: fitting the stage that weighs a file on the other tasks", file=sys.stderr)
            fit_stage([_examples(task, self._without(task.name)) for task in scored]).write(folder / "weighing.txt")
        if not (folder / "context.txt").exists():
            print(f"{name}: fitting dedup's context trees on the other tasks", file=sys.stderr)
            known = [_pair_examples(task, str(self._without(task.name))) for task in scored]
            context.fit_context([*known, _synthetic_pair_examples(None)]).write(folder / "context.txt")
        return str(folder)

    def _without(self, name: str) -> Path:
        """A folder of general trees that have not seen this catalog. It links to those of the catalog's fold."""
        link, fold = self.work / "general" / name, f"without-{self._fold(name)[0]}"
        if not (link.with_name(fold) / "ranker.txt").exists():
            print(f"{name}: fitting a general ranker on the other tasks", file=sys.stderr)
            sources = [*map(_task_training_set, self.other_catalogs(name)), _synthetic_training_set()]
            write_general(sources, link.with_name(fold))
        if not link.exists():
            link.symlink_to(fold)
        return link

    def _catalogs(self) -> list[Path]:
        """Those in the folders of `_PUBLIC` beside the data, or else the data folder's own."""
        data = self.known[0].folder.parent
        return catalogs_in([data.with_name(folder) for folder in _PUBLIC] if data.name in _PUBLIC else [data])

    def _fold(self, name: str) -> list[str]:
        """The names that are left out together with this one."""
        names = [task.name for task in self._catalogs() if task.parent.name != "extra"]
        return names[names.index(name) % _FOLDS :: _FOLDS] if name in names else [name]

    def other_catalogs(self, name: str) -> list[Path]:
        """The catalogs outside its fold, without any that has the fold's titles."""
        catalogs, fold = self._catalogs(), self._fold(name)
        own = {one for one in (*(task.folder for task in self.known), *catalogs) if one.name in fold}
        return [task for task in catalogs if task.name not in fold and not any(_overlap(task, one) for one in own)]
