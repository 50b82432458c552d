"""How format-1.tar.xz and format-1.json were made. It must be run with commit a3f93ee installed, and never again."""

import json
import tarfile
import tempfile
from dataclasses import asdict
from pathlib import Path

from offermatch import Matcher, Offer
from offermatch.formats.reading import read_catalog, read_offers
from offermatch.training import TrainingConfig, train

HERE = Path(__file__).parent
EXAMPLES = HERE.parent.parent / "examples"
TINY = {"hidden_size": 16, "feed_forward_size": 16, "attention_heads": 2, "output_size": 16, "vocabulary_size": 600}
DECIDED = [
    Offer(id="s1", title="Kaldora washer, the big one"),
    Offer(title="Sonnaro cans", gtin="9521328242558", price=59.5, currency="EUR", attributes={"colour": "weiß"}),
    Offer(id="s3", title="Voltrask VD 1860 cordless combi drill, 18V"),
    Offer(title="Datavik Vault portable SSD 2TB"),
    Offer(id="s5", title="Lumessa Argan Repair Shampoo"),
    Offer(id="s6", title="Brewmont espresso roast coffee beans 1000g"),
    Offer(id="s7", title="Fizzwell lemon cans"),
    Offer(id="s8", title="Halvern water boiler"),
]


def changed(matcher: Matcher) -> None:
    matcher.add([{"id": "K1", "title": "Halvern HK-4410 Glass Kettle 1.7 l", "colour": "grün", "price": 34.9}])
    matcher.add([{"id": "K2", "title": "Halvern HK-4420 Steel Kettle 1.5 l"}])
    matcher.add([{"id": "P03", "title": "Voltrask VD-1240 12V Compact Drill Driver", "price": 49.0}])
    matcher.confirm(DECIDED[0], "P17")
    matcher.confirm(DECIDED[1], "P25")
    matcher.reject(DECIDED[2], "P02")
    matcher.reject(DECIDED[3], "P31")
    matcher.confirm(DECIDED[4], None)
    matcher.undo(matcher.confirm(DECIDED[5], "P01"))
    matcher.confirm(DECIDED[6], "P01")
    matcher.confirm(DECIDED[6], "P02")  # overrules the one before
    matcher.confirm(DECIDED[7], "K2")
    matcher.remove(["K2", "P70"])


def main() -> None:
    matches = (EXAMPLES / "matches.csv").read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory() as name:
        model, doubled = Path(name, "model"), Path(name, "matches.csv")
        # Twice over, so that there are enough matches for every part that training can make.
        again = [f"N{line[1:5]}new {line[5:]}" for line in matches[1:] if line[5] != '"']
        doubled.write_text("\n".join([*matches, *again]))
        train(EXAMPLES / "catalog.csv", doubled, config=TrainingConfig(steps=80, **TINY), progress=False).save(model)
        changed(Matcher.load(model))
        matcher = Matcher.load(model)
        offers = [*read_offers(EXAMPLES / "offers.csv"), *DECIDED, Offer(title="halvern glass kettle HK4410")]
        first, second = read_catalog(EXAMPLES / "catalog.csv")[:2]
        expected = {
            "products": [asdict(member.record) for member in matcher.dedup()],
            "decisions": list(map(asdict, matcher.decisions())),
            "answers": [
                {
                    "offer": asdict(match.offer),
                    "decision": match.decision,
                    "candidates": [(one.product.id, one.probability) for one in match.candidates[:2]],
                }
                for match in map(matcher.match, offers)
            ],
            "compared": [
                (one, other, matcher.compare(one, other))
                for one, other in ((first.title, second.title), (first.title, "Drill driver Voltrask VD1840"))
            ],
        }
        lines = (f'"{key}": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]" for key, rows in expected.items())
        (HERE / "format-1.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
        with tarfile.open(HERE / "format-1.tar.xz", "w:xz") as archive:
            archive.add(model, "model")


if __name__ == "__main__":
    main()
