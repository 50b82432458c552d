"""What a judge adds, by replaying a language model's recorded answers, and what judges that know nothing cost."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.context import Runs, Setup
from benchmarks.judges import replayed, useless_judges
from benchmarks.results import ResultFile, Row, percent
from benchmarks.suites.feeds import decision_scores, model_copy
from benchmarks.tables import Tables, grouped, means, plot, table
from benchmarks.task import Task
from offermatch.engine import Matcher
from offermatch.model.judging.questions import Judge
from offermatch.store.database import DATABASE
from offermatch.store.model import Model
from offermatch.store.store import Store
from offermatch.training import train

_LIMITS = (10, 20, 30, 45, 60)  # percent of the offers
_COLUMNS = {
    "precision": "Precision",
    "automated": "Automated",
    "review": "Review",
    "missed": "Missed",
    "asked": "Asked",
}
_NAMES = {
    "none": "No judge",
    "recorded": "The recorded answers",
    "limit-30": "The same, limited to 30% of the offers",
    "agrees": "Always agrees",
    "refuses": "Always refuses",
    "random": "Answers at random",
    "letters": "Counts shared letters",
    "strict-letters": "Counts them strictly",
    "nearest": "Takes the nearest candidate",
    "opposite": "Says the opposite",
}


def runs(setup: Setup) -> Runs:
    for task in setup.tasks:
        if (file := _opinions(task)).is_file():
            judge = replayed(file)
            cases = {"none": None, "recorded": judge, **useless_judges(judge)}
            for case, one in cases.items():
                yield f"{task.name}-{case}", partial(measure, setup, task, case, one)
            for share in _LIMITS:
                limit = len(task.offers) * share // 100
                yield f"{task.name}-limit-{share}", partial(measure, setup, task, f"limit-{share}", judge, limit)
            yield f"{task.name}-taught", partial(taught, setup, task, judge)
    invented = Task(setup.known[0].folder.parent.with_name("look-alikes"))
    if (file := invented.folder.with_name("opinions") / f"{invented.name}.csv").is_file():
        yield invented.name, partial(look_alikes, invented, replayed(file))


def _opinions(task: Task) -> Path:
    return task.folder.parent.with_name("opinions") / f"{task.name}.csv"


def measure(setup: Setup, task: Task, case: str, judge: Judge | None, limit: int | None = None) -> Row:
    with model_copy(setup, task, labels=False) as matcher:
        matches = matcher.match_many(task.offers, judge=judge, llm_limit=limit)
    asked, is_trusted = (matches.judge.asked, matches.judge.is_trusted) if judge else (0, False)
    about = {"task": task.name, "case": case, "asked": percent(asked / len(matches)), "is_trusted": is_trusted}
    return {**about, **decision_scores(task, matches)}


def taught(setup: Setup, task: Task, judge: Judge) -> Row:
    """The judge reads half of the offers, and the model is retrained. It is scored on the other half."""
    first, second = task.offers[::2], task.offers[1::2]
    row: Row = {"task": task.name, "case": "taught"}
    with model_copy(setup, task, labels=False) as old:
        old.feed(first, judge=judge)
        new = train(old, config=setup.config(general_ranker=setup.general_ranker(task.name)), progress=False)
        for name, matcher in (("old", old), ("new", new)):
            found = {match.offer.id: match for match in (*matcher.match_many(first), *matcher.match_many(second))}
            scores = decision_scores(task, [found[offer.id] for offer in task.offers], {offer.id for offer in first})
            scores["asked"] = percent(matcher.match_many(second, judge=judge).judge.asked / len(second))
            row |= {f"{name} {key}": value for key, value in scores.items()}
    return row


def look_alikes(task: Task, judge: Judge) -> Row:
    absent = [not row["product_id"] for row in task.offers_truth()]
    row: Row = {"task": task.name, "case": "invented", "absent": sum(absent)}
    for name, one in (("without", None), ("with", judge)):
        with _untrained(task) as matcher:
            matches = matcher.match_many(task.offers, judge=one)
        row[name] = sum(
            is_absent and match.decision == "match" for match, is_absent in zip(matches, absent, strict=True)
        )
    return row


@contextmanager
def _untrained(task: Task) -> Iterator[Matcher]:
    with TemporaryDirectory() as folder:
        yield Matcher(Model.untrained(Store.create(Path(folder, DATABASE), task.products)))


def report(results: ResultFile) -> Tables:
    cases, tables = grouped(results.rows(), "case"), {}
    if "recorded" in cases:
        rows = {
            name: {**means(cases[case], _COLUMNS), "trusted": sum(row["is_trusted"] for row in cases[case])}
            for case, name in _NAMES.items()
            if case in cases
        }
        tables["With a judge"] = table("Means", rows, {**_COLUMNS, "trusted": "Tasks on which it is trusted"})
        tables["Each task with a judge"] = table("Task", {row["task"]: row for row in cases["recorded"]}, _COLUMNS)
        curves = (row for row in results.rows() if row["case"].startswith(("none", "recorded", "limit")))
        lines = {
            task: sorted((row["asked"], row["automated"]) for row in own)
            for task, own in grouped(curves, "task").items()
        }
        plot(results.folder / "automation-by-questions.png", lines, "Questions, % of the offers", "Automated, %")
    if "taught" in cases:
        both = means(cases["taught"], (f"{name} {key}" for name in ("old", "new") for key in _COLUMNS))
        named = {"old": "Before retraining", "new": "After"}
        rows = {title: {key: both[f"{name} {key}"] for key in _COLUMNS} for name, title in named.items()}
        tables["Taught by a judge"] = table("Means", rows, {**_COLUMNS, "asked": "A judge would be asked"})
    if "invented" in cases:
        columns = {"absent": "Absent offers", "without": "Matched without a judge", "with": "With the recorded answers"}
        tables["Look-alikes with a judge"] = table("Set", {row["task"]: row for row in cases["invented"]}, columns)
    return tables
