import json
import shutil

import numpy as np
import pandas as pd
import pytest
from datasets import Dataset
from sentence_transformers import SentenceTransformer

from offermatch import Matcher, ModelError
from offermatch.core.records import text_of
from offermatch.training import train
from tests.support import CATALOG, MATCHES, OFFERS, read_rows, save_tiny_bert, small_config


@pytest.fixture(scope="module")
def based_model_dir(tmp_path_factory):
    """A second model: from a base that is gone afterwards, and from a DataFrame and a Dataset in place of files."""
    base, path = tmp_path_factory.mktemp("base"), tmp_path_factory.mktemp("based") / "model"
    save_tiny_bert(base)
    config = small_config(base=str(base), steps=4, pretraining_steps=0)
    train(pd.read_csv(CATALOG), Dataset.from_list(read_rows(MATCHES)), config=config, progress=False).save(path)
    shutil.rmtree(base)
    return path


def answers(matcher):
    return matcher.match_many(OFFERS), matcher.match_many(OFFERS, encoder_only=True)


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def beside_the_indexes(folder):
    return {name: data for name, data in contents(folder).items() if name.parts[0] != "indexes"}


def test_a_saved_model_answers_as_before(matcher, model_dir):
    assert answers(Matcher.load(model_dir)) == answers(matcher)


def test_a_model_can_be_moved(matcher, tmp_path):
    matcher.save(tmp_path / "here")
    moved = (tmp_path / "here").rename(tmp_path / "modèle #1?")
    assert answers(Matcher.load(moved)) == answers(matcher)


def test_a_loaded_model_can_be_saved_over_itself(matcher, model_copy):
    Matcher.load(model_copy).save(model_copy)
    assert answers(Matcher.load(model_copy)) == answers(matcher)
    assert list(model_copy.parent.iterdir()) == [model_copy]


def test_a_loaded_model_is_saved_as_it_was_loaded_after_its_directory_is_replaced(
    matcher, model_copy, based_model_dir, tmp_path
):
    loaded = Matcher.load(model_copy)
    Matcher.load(based_model_dir).save(model_copy)
    try:
        loaded.save(tmp_path / "backup")
    except ModelError:  # a refusal is fine; one model's index with the other's encoder is not
        assert not (tmp_path / "backup").exists()
    else:
        assert answers(Matcher.load(tmp_path / "backup")) == answers(matcher)


def test_a_dataframe_and_a_dataset_give_the_same_catalog_as_files(based_model_dir, products):
    results = Matcher.load(based_model_dir).match_many(products, encoder_only=True)
    assert {candidate.product for result in results for candidate in result.candidates} == set(products)


@pytest.mark.parametrize("fixture", ["model_dir", "based_model_dir"])
def test_sentence_transformers_loads_the_encoder_and_gives_the_same_cosines(request, fixture):
    path = request.getfixturevalue(fixture)
    encoder = SentenceTransformer(str(path / "encoder"), device="cpu")
    titles = [row["title"] for row in read_rows(OFFERS)] + ["ミナモリ 水筒 ＭＢ－５００", "Kaldora fridge " * 100]
    for title, result in zip(titles, Matcher.load(path).match_many(titles, encoder_only=True), strict=True):
        vectors = encoder.encode([title, *(text_of(candidate.product) for candidate in result.candidates)])
        assert vectors.shape[1] == 768
        cosines = [candidate.probability for candidate in result.candidates]
        np.testing.assert_allclose((vectors[1:] @ vectors[0]).clip(0, 1), cosines, atol=6e-4)  # the index has 16 bits


def test_the_log_holds_the_loss_and_the_share_of_active_triplets(model_dir):
    log = [json.loads(line) for line in (model_dir / "training-log.jsonl").read_text().splitlines()]
    triplets = [entry for entry in log if entry["stage"] == "triplets"]
    assert triplets
    assert all(entry["loss"] >= 0 and 0 <= entry["active_triplets"] <= 1 for entry in triplets)


def test_a_model_holds_no_pickle(model_dir):
    assert not {file.suffix for file in model_dir.rglob("*")} & {".pkl", ".pickle", ".pt", ".pth", ".bin", ".joblib"}


def test_any_missing_file_is_noticed(model_copy):
    for name, data in beside_the_indexes(model_copy).items():
        (model_copy / name).unlink()
        with pytest.raises(ModelError, match=f"incomplete.*{name.name} is missing"):
            Matcher.load(model_copy)
        (model_copy / name).write_bytes(data)


def test_any_damaged_file_is_noticed(model_copy):
    for name, data in beside_the_indexes(model_copy).items():
        (model_copy / name).write_bytes(data[: len(data) // 2] + b"\0")
        with pytest.raises(ModelError, match=f"damaged.*{name.name}"):
            Matcher.load(model_copy)
        (model_copy / name).write_bytes(data)


def test_a_newer_format_is_refused(model_copy):
    manifest = json.loads((model_copy / "manifest.json").read_text())
    (model_copy / "manifest.json").write_text(json.dumps({"format_version": manifest["format_version"] + 1}))
    with pytest.raises(ModelError, match="newer.*Upgrade"):
        Matcher.load(model_copy)


@pytest.mark.parametrize("name", ["absent", "."])
def test_what_is_no_model_is_refused(tmp_path, name):
    with pytest.raises(ModelError, match="not a model"):
        Matcher.load(tmp_path / name)


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json", ".git/HEAD"])
def test_saving_never_replaces_a_foreign_folder(matcher, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('{"files": []}')
    before = contents(tmp_path)
    with pytest.raises(ModelError, match="not replaced"):
        matcher.save(tmp_path)
    assert contents(tmp_path) == before


def test_saving_never_replaces_a_file_or_a_model_with_other_files_in_it(matcher, model_copy):
    (model_copy / "notes.txt").write_text("mine")
    before = contents(model_copy)
    for path in (model_copy, model_copy / "notes.txt"):
        with pytest.raises(ModelError, match="not replaced"):
            matcher.save(path)
    assert contents(model_copy) == before


@pytest.mark.parametrize("name", [".", "new/folders/model"])
def test_saving_takes_an_empty_folder_or_makes_one(matcher, tmp_path, name):
    matcher.save(tmp_path / name)
    Matcher.load(tmp_path / name)


def test_a_save_that_runs_out_of_room_leaves_the_old_model(matcher, model_copy):
    resource = pytest.importorskip("resource")
    before, limits = contents(model_copy.parent), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(ModelError, match="Nothing was changed"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
            matcher.save(model_copy)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(model_copy.parent) == before
