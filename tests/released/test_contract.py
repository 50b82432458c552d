"""What a program written against the first release calls. Add to this file; never change what it asks."""

import dataclasses
import inspect
import re

import pytest

import offermatch
from offermatch import Input, Matcher, Offer, Product
from offermatch.training import TrainingConfig, train
from tests.service_support import serving
from tests.support import CATALOG, MATCHES, OFFERS, read_rows, run_command

WASHER = "Kaldora washing machine WM9140 9kg 1400rpm"
RECORD = "id title brand category gtin mpn price currency description attributes"
READING = "--column --sheet --encoding"
FLAGS = {
    "train": f"--matches --marks --out --recipe --encoder --base --teacher --mining --steps --seed --device {READING}",
    "match": f"--out --precision --encoder-only --ray {READING}",
    "dedup": f"--out --model --threshold --previous --review --marks --merged --report --work --ray {READING}",
    "evaluate": f"--report --mistakes --precision {READING}",
    "inspect": f"--out {READING}",
    "add": READING,
    "remove": "",
    "confirm": "--offer-id",
    "reject": "--offer-id",
    "decisions": f"--out --import --undo {READING}",
    "serve": "--port --host --token",
}
SETTINGS = (
    "seed device encoder base descriptions vocabulary_size layers hidden_size attention_heads feed_forward_size "
    "output_size max_tokens dropout pretraining_steps pretraining_batch_size pretraining_learning_rate teacher "
    "distillation_steps steps batch_size learning_rate schedule weight_decay margin temperature noise category_weight "
    "mining reembed_every in_batch_negatives synthetic_share validation_share max_validation_offers validate_every "
    "max_encoder_products general_ranker max_ranker_offers"
)


def has(value, names):
    return all(hasattr(value, name) for name in names.split())


def begins_with(file, columns):
    return list(read_rows(file)[0])[: len(columns.split())] == columns.split()


def test_the_exported_names():
    names = "Candidate Cluster DoubtfulPair Duplicates Input InputError Match Matcher Member ModelError Offer "
    assert {*names.split(), "OfferMatchError", "Product", "Verdict"} <= set(offermatch.__all__)
    assert all(getattr(offermatch, name) for name in offermatch.__all__)
    assert issubclass(offermatch.InputError, ValueError)
    assert all(issubclass(one, offermatch.OfferMatchError) for one in (offermatch.InputError, offermatch.ModelError))


def test_the_training_arguments():
    assert set(SETTINGS.split()) <= {field.name for field in dataclasses.fields(TrainingConfig)}
    assert TrainingConfig.paper(seed=3).seed == 3
    named = {"marks": None, "config": None, "checkpoints": None, "progress": False}
    for arguments, more in (((CATALOG, MATCHES), {}), ((), {"catalog": CATALOG, "matches": MATCHES})):
        assert inspect.signature(train).bind(*arguments, **more, **named)


def test_the_matcher(model_copy, tmp_path):
    matcher = Matcher.load(path=model_copy)
    offer = Offer(id="1", title=WASHER, brand="", category="", gtin="", mpn="", price=440, currency="", description="")
    result = matcher.match(offer=offer, precision=0.9, encoder_only=False)
    assert has(result, "offer decision reasons candidates product probability")
    assert has(result.product, RECORD) and has(result.candidates[0], "product probability")
    offers = Input(source=OFFERS, columns={"title": "title"}, sheet=None, encoding="utf-8")
    assert len(matcher.match_many(offers=offers, precision=0.9, encoder_only=True)) == len(read_rows(OFFERS))

    assert matcher.add(products=Product(id="K1", title="Halvern Kettle", attributes={"colour": "red"})) is None
    decision = matcher.confirm(offer="kettle", product_id="K1")
    assert has(decision, "number kind offer product_id made_at")
    assert matcher.undo(decision=decision) is None
    assert [matcher.reject(offer="kettle", product_id="K1")] == matcher.decisions()
    row = {"decision": "confirm", "product_id": "K1", "offer_title": "boiler"}
    assert [one.kind for one in matcher.import_decisions(table=[row])] == ["confirm"]
    assert matcher.remove(ids=["K1"]) is None
    assert matcher.compare(first=WASHER, second={"title": WASHER}) == 1

    records = [{"id": "a", "title": WASHER}, {"id": "b", "title": WASHER}]
    duplicates = matcher.dedup(records=records, threshold=0.5, marks=[], previous=[]).at(threshold=0.6)
    assert has(duplicates, "threshold members clusters doubtful merges splits") and len(duplicates) == 2
    assert has(duplicates.clusters[0], "id members canonical probability")
    assert all(has(member, "record cluster_id canonical probability reasons") for member in duplicates)
    assert {"first", "second", "probability", "reasons"} <= set(offermatch.DoubtfulPair.__slots__)
    assert matcher.save(path=tmp_path / "copy") is None


@pytest.mark.parametrize("command", FLAGS)
def test_the_flags(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        run_command(command, "--help")
    assert set(FLAGS[command].split()) <= set(re.findall(r"--[a-z-]+", capsys.readouterr().out))


def test_the_commands_and_their_columns(model_copy, tmp_path):
    out, merged, review = (tmp_path / f"{name}.csv" for name in ("out", "merged", "review"))
    assert run_command("match", model_copy, OFFERS, "--out", out, "--precision", 0.9) == 0
    columns = "offer_id decision product_id candidate_id probability offer_title candidate_title reasons"
    assert begins_with(out, f"{columns} original_decision")

    assert run_command("dedup", CATALOG, "--out", out, "--merged", merged, "--review", review, "--threshold", 0.9) == 0
    assert begins_with(out, "id cluster_id canonical probability title reasons")
    assert begins_with(merged, "id title brand category gtin price cluster_id merged_ids")
    assert review.read_text("utf-8-sig").startswith("id_a,id_b,mark,probability,title_a,title_b,reasons")

    assert run_command("inspect", CATALOG, "--out", out) == 0
    assert begins_with(out, "id title brand category gtin mpn price attributes currency description")

    (tmp_path / "wrong.csv").write_text(f"title,product_id\n{WASHER},P01\n")
    assert run_command("evaluate", model_copy, tmp_path / "wrong.csv", "--mistakes", out) == 0
    columns = "offer_id kind matched probability candidate_id right_id right_rank offer_title candidate_title"
    assert begins_with(out, f"{columns} right_title reasons")

    assert run_command("add", model_copy, CATALOG) == run_command("remove", model_copy, "P01", "P02") == 0
    for command in ("confirm", "reject"):
        assert run_command(command, model_copy, "washer", "P17", "--offer-id", "7") == 0
    assert run_command("decisions", model_copy, "--out", out) == 0
    columns = "number decision product_id offer_id offer_title brand category gtin mpn price currency description"
    assert begins_with(out, f"{columns} attributes made_at")
    assert run_command("decisions", model_copy, "--undo", read_rows(out)[0]["number"]) == 0
    assert run_command("decisions", model_copy, "--import", out) == 0
    assert run_command("remove", model_copy, "P01") == 2


def test_the_routes(live):
    answer = {"offer_id", "decision", "product", "probability", "reasons", "candidates"}
    offer = {"id": "1", "title": WASHER, "price": 440, "attributes": {"load": "9 kg"}}
    offer |= dict.fromkeys(("brand", "category", "gtin", "mpn", "currency", "description"), "")
    with serving(live) as client:
        found = client.ask("POST", "/v1/match", {"offer": offer, "precision": 0.9, "candidates": 2}).json
        assert answer <= found.keys() and set(RECORD.split()) <= found["product"].keys()
        assert [{"product", "probability"} <= one.keys() for one in found["candidates"]] == [True, True]
        batch = {"offers": [offer], "precision": 0.9, "candidates": 2}
        assert client.ask("POST", "/v1/match/batch", batch).json["results"] == [found]

        stored = client.ask("PUT", "/v1/products/K/1", {"title": "Halvern Kettle"})
        assert (stored.status, stored.json) == (200, client.ask("GET", "/v1/products/K/1").json)
        made = client.ask("POST", "/v1/decisions", {"kind": "confirm", "offer": offer, "product_id": "K/1"})
        assert made.status == 201 and {"number", "kind", "offer", "product_id", "made_at"} <= made.json.keys()
        listed = client.ask("GET", "/v1/decisions?after=0&limit=5").json
        assert (listed["decisions"], listed["next_after"]) == ([made.json], None)
        assert client.ask("DELETE", f"/v1/decisions/{made.json['number']}").status == 204
        assert client.ask("DELETE", "/v1/products/K/1").status == 204
        assert client.ask("GET", "/v1/products/K/1").fault == (404, "id")

        assert client.ask("GET", "/health").json["status"] == "ok"
        assert b"offermatch_offers_total" in client.ask("GET", "/metrics").body
        assert client.ask("GET", "/openapi.json").status == 200
