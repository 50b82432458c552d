"""Each task's test offers as a file and one by one: without labels, with confirmed matches, and after an audit."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row, percent
from benchmarks.tables import Tables, grouped, means, table
from benchmarks.task import Task, labelled_rows
from offermatch.core.records import Match
from offermatch.engine import Matcher
from offermatch.training import train
from offermatch.training.evaluation.metrics import mean

_AUDITS = 3
_MANY_ABSENT = 30  # percent; such a task is a feed
_COLUMNS = {"precision": "Precision", "automated": "Automated", "review": "Review", "missed": "Missed"}
_RANKING = {"top1": "Top-1", "coverage_95": "Coverage at 95%"}
_CASES = {
    "file": "As a file, no labels",
    "audit": "As a file, no labels, audited",
    "file-labels": "As a file, confirmed matches",
    "single": "One by one, no labels",
    "single-labels": "One by one, confirmed matches",
}


def runs(setup: Setup) -> Runs:
    for task in setup.tasks:
        for case in _CASES:
            if "labels" not in case or task.matches:
                yield f"{task.name}-{case}", partial(measure, setup, task, case)


@contextmanager
def model_copy(setup: Setup, task: Task, labels: bool) -> Iterator[Matcher]:
    """One that may be changed. It is trained once, on the matches without their absent rows."""
    path = setup.model_path(task, labels)
    if not path.is_dir():
        config = setup.config(general_ranker=setup.general_ranker(task.name))
        train(task.products, labelled_rows(task.matches) if labels else None, config=config).save(path)
    with TemporaryDirectory(dir=setup.work) as folder:
        yield Matcher.load(shutil.copytree(path, folder, dirs_exist_ok=True))


def measure(setup: Setup, task: Task, case: str) -> Row:
    about: Row = {"task": task.name, "case": case, "absent": _absent(task)}
    if case == "audit":
        size = 200 if _absent(task) >= _MANY_ABSENT else 100
        draws = [_audited(setup, task, size, draw) for draw in range(_AUDITS)]
        return {**about, "size": size, **means(draws, _COLUMNS)}
    with model_copy(setup, task, "labels" in case) as matcher:
        if case.startswith("single"):  # of no seller, and with no stored feed
            return {**about, **decision_scores(task, [matcher.match(replace(one, seller="")) for one in task.offers])}
        matches, feed = matcher.match_many(task.offers), matcher.feed(task.offers)
    ranked, estimated = (
        task.score_matches(matches),
        sum(one.absent_share * one.offers for one in feed.sellers) / len(feed),
    )
    about |= {"estimated": percent(estimated), **{name: ranked[name] for name in _RANKING}}
    about["same_as_feed"] = percent(
        mean(one.decision == other.decision for one, other in zip(matches, feed, strict=True))
    )
    return {**about, **decision_scores(task, matches)}


def _audited(setup: Setup, task: Task, size: int, draw: int) -> Row:
    """The truth answers the rows that the sample asks about, and those are left out of the score."""
    truth = {row["id"]: row["product_id"] for row in task.offers_truth()}
    with model_copy(setup, task, labels=False) as matcher:
        matcher.feed(task.offers)
        for _ in range(draw + 1):  # each call draws another sample
            sample = matcher.audit(size=size)
        matcher.import_audit(
            [{**row, "answer": "yes" if truth[row["offer_id"]] == row["candidate_id"] else "no"} for row in sample]
        )
        return decision_scores(task, list(matcher.feed(task.offers)), {row["offer_id"] for row in sample})


def decision_scores(task: Task, matches: Sequence[Match], left_out: Collection[str] = ()) -> Row:
    kept = [pair for pair in zip(matches, task.offers_truth(), strict=True) if pair[0].offer.id not in left_out]
    right = [match.product.id == truth["product_id"] for match, truth in kept if match.product]
    present = [match for match, truth in kept if truth["product_id"]]
    return {
        "precision": percent(mean(right)),
        "automated": percent(sum(right) / len(present) if present else None),
        "review": percent(mean(match.decision == "review" for match, _ in kept)),
        "missed": percent(mean(match.decision == "none" for match in present)),
    }


def _absent(task: Task) -> float:
    return percent(mean(not row["product_id"] for row in task.offers_truth())) or 0


def report(results: ResultFile) -> Tables:
    tables = {}
    for title, is_feed in (("Feeds", True), ("Feeds with few absent", False)):
        cases = grouped((row for row in results.rows() if (row["absent"] >= _MANY_ABSENT) == is_feed), "case")
        rows = {
            name: {**means(cases[case], _COLUMNS), "lowest": min(row["precision"] or 0 for row in cases[case])}
            for case, name in _CASES.items()
            if case in cases
        }
        if rows:
            tables[title] = table("Means", rows, {**_COLUMNS, "lowest": "Lowest precision"})
    for case, title in (("file", "Each feed without labels"), ("file-labels", "Each feed with confirmed matches")):
        if each := {row["task"]: row for row in results.rows(case=case) if row["absent"] >= _MANY_ABSENT}:
            columns = {"absent": "Absent", "estimated": "Estimated", **_RANKING, **_COLUMNS}
            tables[title] = table("Feed", each, columns)
    return tables
