"""How format-2.tar.xz and format-2.json were made. It must be run with commit c6ffd9f installed, and never again."""

import json
import shutil
import tarfile
import tempfile
from dataclasses import asdict
from pathlib import Path

from offermatch import Matcher, Offer
from offermatch.training import TrainingConfig, train
from tests.review_support import Reviewer
from tests.service_support import serving

HERE = Path(__file__).parent
EXAMPLES = HERE.parent.parent / "examples"
TINY = {"hidden_size": 16, "feed_forward_size": 16, "attention_heads": 2, "output_size": 16, "vocabulary_size": 600}
GLOSSARY = [{"word": "water boiler", "relation": "same", "other": "kettle"}]
TWINS = [
    {"id": "T1", "title": "Voltrask cordless drill driver 18V", "brand": "Voltrask"},
    {"id": "T2", "title": "Sonnaro Hush 300 wireless headphones", "brand": "Sonnaro"},
    {"id": "T3", "title": "Brewmont espresso roast beans", "brand": "Brewmont"},
    {"id": "T4", "title": "Datavik Vault portable SSD", "brand": "Datavik"},
    {"id": "T5", "title": "Kaldora washing machine 9 kg", "brand": "Kaldora"},
]
DECIDED = [
    Offer(id="s1", title="Kaldora washer, the big one"),
    Offer(title="Sonnaro cans", gtin="9521328242558", price=59.5, currency="EUR", attributes={"colour": "weiß"}),
    Offer(id="s3", title="Voltrask VD 1860 cordless combi drill, 18V", seller="Acme"),
    Offer(id="s4", title="Lumessa Argan Repair Shampoo", seller="Bargainly"),
    Offer(id="s5", title="Brewmont espresso roast coffee beans 1000g"),
    Offer(id="s6", title="Fizzwell lemon cans"),
    Offer(id="s7", title="Halvern water boiler"),
]
KEYED = {"kind": "confirm", "offer": {"id": "s8", "title": "the jigsaw"}, "product_id": "P05", "reviewer": "Cy"}


def changed(matcher):
    matcher.add([{"id": "K1", "title": "Halvern HK-4410 Glass Kettle 1.7 l", "colour": "grün", "price": 34.9}])
    matcher.add([{"id": "K2", "title": "Halvern HK-4420 Steel Kettle 1.5 l", "family_id": "HK"}, *TWINS])
    matcher.add([{"id": "P03", "title": "Voltrask VD-1240 12V Compact Drill Driver", "price": 49.0}])
    matcher.confirm(DECIDED[0], "P17")
    matcher.confirm(DECIDED[1], "P25")
    matcher.reject(DECIDED[2], "P02")
    matcher.confirm(DECIDED[3], None)
    matcher.undo(matcher.confirm(DECIDED[4], "P01"))
    matcher.confirm(DECIDED[5], "P01")
    matcher.confirm(DECIDED[5], "P02")  # overrules the one before
    matcher.confirm(DECIDED[6], "K2")
    matcher.remove(["K2", "P70"])

    week_1 = {(one.offer.seller, one.offer.id): one.offer for one in matcher.feed(EXAMPLES / "feed-week-1.csv")}
    matcher.confirm(week_1["Acme", "1010"], "P32")
    matcher.confirm(week_1["Acme", "1006"], "P24")
    matcher.reject(week_1["Bargainly", "1003"], "P02")
    matcher.confirm(week_1["Bargainly", "1007"], None)
    matcher.feed(EXAMPLES / "feed-week-2.csv")
    first, second, *others = matcher.audit(size=6)
    matcher.import_audit([{**first, "answer": "no"}, second, *({**row, "answer": "yes"} for row in others)])


def on_the_page(client):
    pairs, offers, proposals = (Reviewer(client, "Ann", queue) for queue in ("sample", "offers", "proposals"))
    pairs.yes(pairs.state()["cards"][0])
    pairs.act("answer", pairs.state()["cards"][0], "")
    pairs.yes(pairs.state()["cards"][0])
    pairs.undo()
    offers.act("skip", offers.state()["cards"][0])
    proposals.yes(proposals.state()["cards"][0])
    assert client.ask("POST", "/v1/decisions", KEYED, {"Idempotency-Key": "k1"}).status == 201


def reindexed(model):
    """A later release builds the indexes again, which counts the words of the added products too."""
    return Matcher.load(shutil.copytree(model, model.with_name("reindexed"), ignore=shutil.ignore_patterns("indexes")))


def recorded(matcher, client, reindexed):
    from offermatch.dedup.marks import stored_marks
    from offermatch.engine import model_of

    feeds = client.ask("GET", "/v1/feeds").json["feeds"]
    stored = [client.ask("GET", f"/v1/feeds/offers?seller={feed['seller']}").json["offers"] for feed in feeds]
    asked = [one.offer for one in matcher.match_many(EXAMPLES / "offers.csv")] + DECIDED
    return {
        "products": list(map(asdict, matcher.products())),
        "decisions": list(map(asdict, matcher.decisions())),
        "feeds": feeds,
        "feed_offers": [row for rows in stored for row in rows],
        "prices": matcher.prices(),
        "marks": [mark[:3] for mark in stored_marks(model_of(matcher).catalog.store)],
        "audited": [len(model_of(matcher).catalog.store.audits.outcomes(sample=1))],
        "answers": [
            {
                "offer": asdict(match.offer),
                "decision": match.decision,
                "candidates": [(one.product.id, one.probability) for one in match.candidates[:2]],
            }
            for match in map(reindexed.match, asked)
        ],
    }


def main():
    with tempfile.TemporaryDirectory() as name:
        model, config = Path(name, "model"), TrainingConfig(steps=80, shards=2, **TINY)
        files = EXAMPLES / "catalog.csv", EXAMPLES / "matches.csv"
        train(*files, glossary=GLOSSARY, config=config, progress=False).save(model)
        changed(Matcher.load(model))
        with serving(matcher := Matcher.load(model)) as client:
            on_the_page(client)
            expected = recorded(matcher, client, reindexed(model))
        lines = (f'"{key}": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]" for key, rows in expected.items())
        (HERE / "format-2.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
        with tarfile.open(HERE / "format-2.tar.xz", "w:xz") as archive:
            archive.add(model, "model")


if __name__ == "__main__":
    main()
