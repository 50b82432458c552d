"""The example files, and a configuration small enough to train in a moment."""

import csv
from pathlib import Path

from offermatch.apps.cli import main
from offermatch.core.records import Product
from offermatch.engine import model_of
from offermatch.facts.parsing import pack
from offermatch.model.ranking.pair import Pair
from offermatch.model.reasons import TOPICS, grounds, worded
from offermatch.model.retrieval.ngrams import NgramIndexes
from offermatch.training import TrainingConfig

EXAMPLES = Path(__file__).parent.parent / "examples"
RELEASED = Path(__file__).parent / "released"
CATALOG, MATCHES, OFFERS = (EXAMPLES / f"{name}.csv" for name in ("catalog", "matches", "offers"))

_SMALL = {
    "device": "cpu",
    "layers": 1,
    "hidden_size": 32,
    "attention_heads": 2,
    "feed_forward_size": 32,
    "pretraining_steps": 4,
    "pretraining_batch_size": 16,
    "steps": 12,
    "batch_size": 16,
    "learning_rate": 2e-3,
    "synthetic_share": 0.5,
    "reembed_every": 4,
    "validate_every": 4,
}


def small_config(**changes):
    return TrainingConfig(**{**_SMALL, **changes})


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def run_command(*arguments):
    return main([str(argument) for argument in arguments])


def candidate_ids(matcher, offer):
    """Of both ways to match."""
    answers = (matcher.match(offer, encoder_only=encoder_only) for encoder_only in (False, True))
    return {candidate.product.id for answer in answers for candidate in answer.candidates}


def matched_id(result):
    return result.product and result.product.id


def catalog_of(matcher):
    return {product.id: product for product in model_of(matcher).catalog.store.all_products()}


def lamps(numbers):
    """Products unlike those of the examples."""
    return [{"id": f"L{number}", "title": f"Orvelle Desk Lamp OL-{1000 + 7 * number}"} for number in numbers]


def aligned(offer, product, index):
    """Two parsed records side by side, with the word statistics of `index`."""
    return Pair.aligned(index, offer, product)


def reasons_of(offer, product, **contributions):
    """For two titles, where the catalog holds only that product."""
    records = [Product(id="1", title=title) for title in (offer, product)]
    evidence = NgramIndexes.of(records[1:], []).products.align(*map(pack, records))
    [found] = grounds(evidence, [0], {topic: [contributions.get(topic, 0)] for topic in TOPICS})
    return worded(found, *records)


def save_tiny_bert(folder):
    """A stand-in for a pretrained model: random weights, and a WordPiece vocabulary of letters and one word."""
    import torch  # late, so that the tests that need no torch start at once
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "fridge", *letters, *(f"##{letter}" for letter in letters)]
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(7)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    bert = BertModel(BertConfig(vocab_size=len(words), **sizes))
    bert.save_pretrained(folder)
    return bert
