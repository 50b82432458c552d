"""The benchmarks in their quick mode, and the making of tasks."""

import json

import pytest

from benchmarks import make_tasks
from benchmarks.__main__ import main
from benchmarks.task import Task, pairwise_scores
from tests.support import read_rows

RUNS = {
    "accuracy": ["example-labels"],
    "dedup": ["example-marks", "example-model", "example-no-labels"],
    "peers": ["example-Character TF-IDF", "example-TF-IDF and connected components"],
    "pairs": ["example"],
    "encoders": ["example-dae", "example-tfidf"],
    "paper": ["example-batch-hard-0"],
}


def quick(work, suite, *options):
    return main([suite, "--quick", "--work", str(work), "--only", *RUNS[suite], *options])


def results(work, suite):
    return json.loads((work / f"results/{suite}.json").read_text())


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmarks")
    assert [quick(folder, suite) for suite in RUNS] == [0] * len(RUNS)
    return folder


@pytest.mark.parametrize("suite", RUNS)
def test_each_run_has_a_score_with_its_commit_seed_and_hardware(work, suite):
    runs = results(work, suite)
    assert list(runs) == RUNS[suite]
    for row in runs.values():
        assert "commit" in row  # None outside a git checkout
        assert row["seed"] == 0
        assert row["hardware"].keys() == {"processor", "cores", "memory_gib"}
        assert 0 < next(row[key] for key in ("top1", "f1", "same_category") if key in row) <= 100


def test_a_rerun_skips_finished_runs_unless_asked_again(work, capsys):
    for suite in RUNS:
        before = results(work, suite)
        assert quick(work, suite) == 0
        assert results(work, suite) == before
    assert capsys.readouterr().err == ""
    assert quick(work, "peers", "--again") == 0
    assert "peers example-Character TF-IDF" in capsys.readouterr().err


def test_tables_and_the_plot_come_from_the_json_alone(work, tmp_path, capsys):
    page, plot = tmp_path / "page.md", work / "results/active-triplets.png"
    page.write_text("Before\n\n<!-- Published pairs -->\n| old |\n\nAfter\n")
    plot.unlink()
    assert main(["--results", str(work / "results"), "--page", str(page)]) == 0
    printed = capsys.readouterr().out
    assert f"| example | {results(work, 'accuracy')['example-labels']['top1']:.1f} |" in printed
    assert all(f"| {name} |" in printed for name in ("Character TF-IDF", "dae", "Word TF-IDF", "batch-hard"))
    table = f"| F1 | example |\n|---|--:|\n| **offermatch** | {results(work, 'pairs')['example']['f1']:.1f} |"
    assert page.read_text() == f"Before\n\n<!-- Published pairs -->\n{table}\n\nAfter\n"
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_one_encoder_is_reported_without_the_others(tmp_path, capsys):
    assert main(["encoders", "--quick", "--work", str(tmp_path), "--only", "*-starspace"]) == 0
    assert "| starspace |" in capsys.readouterr().out


def test_the_suites_of_feeds_run(work, capsys):
    assert main(["feeds", "absent", "large_feed", "sync", "--quick", "--work", str(work)]) == 0
    printed = capsys.readouterr().out
    assert all(
        row in printed for row in ("| As a file, no labels, audited |", "| 90% |", "| example, 2,000 |", "3 nights |")
    )
    assert results(work, "feeds")["example-file"]["automated"] > 0
    assert results(work, "feeds")["example-file"]["same_as_feed"] == 100
    assert (work / "results/precision-by-absent-share.png").read_bytes().startswith(b"\x89PNG")


def test_the_suites_of_review_run(work, capsys):
    assert main(["review", "queue", "proposals", "--quick", "--work", str(work)]) == 0
    by_product, one_by_one = (results(work, "queue")[f"example-{way}"] for way in ("products", "offers"))
    assert 0 < by_product["screens"] < one_by_one["screens"] and by_product["precision"] > 90
    assert "| example |" in capsys.readouterr().out


def test_the_suites_that_use_the_clock_run(work, capsys):
    assert main(["speed", "service", "--quick", "--work", str(work)]) == 0
    assert "| Ranker |" in capsys.readouterr().out
    [speed], [service] = (results(work, suite).values() for suite in ("speed", "service"))
    assert speed["contenders"]["**offermatch**"]["top1"] == results(work, "accuracy")["example-labels"]["top1"]
    assert (service["errors"], service["lost_writes"]) == (0, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["haste"], "no suite haste"),
        ([], "holds no results"),
        (["--data", "."], "holds no task"),
        (["--quick", "--tasks", "other"], "has no task other"),
    ],
)
def test_bad_arguments_are_explained(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("arguments", [["scale"], ["peers", "--only", "misspelt"]])
def test_a_suite_with_nothing_to_run_says_so(arguments, tmp_path, capsys):
    assert main([*arguments, "--quick", "--work", str(tmp_path)]) == 0
    assert f"{arguments[0]}: no run fits these options and tasks (example)" in capsys.readouterr().err


def test_dedup_is_scored_over_pairs():
    assert pairwise_scores("aaabc", "xxyyz") == {"precision": 33.3, "recall": 50.0, "f1": 40.0, "wrongly_merged": 60.0}


def write_files(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        (folder / f"{name}.csv").write_text("\n".join(lines) + "\n")


def test_a_made_task_is_split_by_product(tmp_path):
    rows = [f"shop {shop} mug {number},Mug {number},Mugs" for number in range(100) for shop in "abc"]
    write_files(
        tmp_path / "raw/pricerunner", pricerunner_aggregate=["Product Title, Cluster Label, Category Label", *rows]
    )
    assert make_tasks.main([str(tmp_path / "raw"), str(tmp_path)]) == 0
    task = Task(tmp_path / "tasks/pricerunner")
    numbers = {product.id: product.title.split()[-1] for product in task.products}
    trained, kinds = {match.product_id for match in task.matches}, set()
    for offer, truth in zip(task.offers, task.offers_truth(), strict=True):
        product = next((id_ for id_, number in numbers.items() if number == offer.title.split()[-1]), "")
        assert truth["product_id"] == product
        assert truth["kind"] == ("seen" if product in trained else "zero-shot" if product else "absent")
        kinds.add(truth["kind"])
    assert len(kinds) == 3
    assert task.score_clusters(record.title.split()[-1] for record in task.records)["f1"] == 100


@pytest.fixture
def deepmatcher(tmp_path):
    table = ["id,price,manufacturer,name", "0,1.50,Arno,mug", "1,,,lamp", "2,,,unused"]
    pairs = dict.fromkeys(("train", "valid", "test"), ["ltable_id,rtable_id,label", "0,0,1", "0,1,0"])
    write_files(tmp_path / "raw/pairs/shop", tableA=table, tableB=table, **pairs)
    return tmp_path / "raw"


def test_deepmatcher_pairs_are_converted(deepmatcher, tmp_path):
    assert make_tasks.main([str(deepmatcher), str(tmp_path)]) == 0
    assert (tmp_path / "pairs/shop/left.csv").read_text() == "id,title,brand,price\n0,mug,Arno,1.50\n"
    assert [row["id"] for row in read_rows(tmp_path / "pairs/shop/right.csv")] == ["0", "1"]
    assert (tmp_path / "pairs/shop/test.csv").read_text() == "left_id,right_id,label\n0,0,1\n0,1,0\n"


def test_unusable_raw_files_are_explained(deepmatcher, tmp_path, capsys):
    def error(raw, out=tmp_path / "out"):
        assert make_tasks.main([str(raw), str(out)]) == 2
        return capsys.readouterr().err

    assert "has none of the folders" in error(tmp_path)
    assert "would be overwritten" in error(deepmatcher, deepmatcher)
    write_files(deepmatcher / "pairs/shop", test=["ltable_id,rtable_id,label", "7,0,1"])
    assert "tableA.csv lacks the id 7" in error(deepmatcher)
    (deepmatcher / "abt-buy").mkdir()
    assert "abt_buy_perfect_mapping.csv" in error(deepmatcher)
