"""Every setting of a training run."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, get_args

from offermatch.core.errors import InputError

Mining = Literal["category-random", "batch-hard", "category-hard"]
EncoderName = Literal["ecombert", "dssm", "dae", "naml", "nrms", "starspace"]
Schedule = Literal["linear", "constant"]

MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"  # for `multilingual=True`


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """A setting left at None depends on the encoder or the data. docs/reference/settings.md describes each."""

    seed: int = 0
    device: str | None = None

    encoder: EncoderName = "ecombert"
    base: str | None = None
    descriptions: bool = False
    vocabulary_size: int | None = None
    layers: int = 1
    hidden_size: int = 192
    attention_heads: int = 4
    feed_forward_size: int = 192
    output_size: int = 768
    max_tokens: int = 64
    dropout: float = 0.0

    pretraining_steps: int | None = None
    pretraining_batch_size: int = 128
    pretraining_learning_rate: float = 2e-3

    teacher: str | None = None
    distillation_steps: int | None = None

    steps: int | None = None
    batch_size: int = 64
    learning_rate: float | None = None
    schedule: Schedule = "linear"
    weight_decay: float = 0.01
    margin: float | None = None
    temperature: float | None = None
    noise: float = 0.3
    category_weight: float = 10.0
    mining: Mining | None = None
    reembed_every: int = 200
    in_batch_negatives: bool = True
    synthetic_share: float | None = None

    validation_share: float = 0.15
    max_validation_offers: int = 2_000
    validate_every: int = 200
    max_encoder_products: int = 30_000

    # Left out of the repr, which names the encoder's checkpoints: changing these does not train it again.
    general_ranker: str | None = field(default=None, repr=False)
    ignore_condition: bool = field(default=False, repr=False)
    multilingual: bool | str = field(default=False, repr=False)
    max_ranker_offers: int = field(default=12_000, repr=False)
    shards: int | None = field(default=None, repr=False)

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """The settings of Tracz et al. (2020), on a BERT of the standard size. The paper gives no margin."""
        recipe = cls(
            vocabulary_size=30_000,
            layers=12,
            hidden_size=768,
            attention_heads=12,
            feed_forward_size=3_072,
            dropout=0.1,
            pretraining_steps=20_000,
            pretraining_learning_rate=1e-4,
            steps=5_000,
            batch_size=32,
            learning_rate=2e-5,
            schedule="constant",
            weight_decay=0.0,
            mining="category-hard",
            reembed_every=100,
            in_batch_negatives=False,
            synthetic_share=0.0,
            max_encoder_products=10**9,
        )
        if changes.get("encoder", "ecombert") != "ecombert":
            changes = {"pretraining_steps": 0, **changes}
        return replace(recipe, **changes)

    def __post_init__(self) -> None:
        for name, kind in (("encoder", EncoderName), ("schedule", Schedule), ("mining", Mining)):
            is_open = name == "mining" and self.mining is None
            self._check(name, is_open or getattr(self, name) in get_args(kind), f"one of {', '.join(get_args(kind))}")
        self._check("base", not (self.base and self.encoder == "dssm"), "left out for dssm, which reads letters")
        is_bert = self.encoder == "ecombert"
        self._check("pretraining_steps", is_bert or not self.pretraining_steps, "0 for any encoder but ecombert")
        for name in _POSITIVE:
            self._check(name, getattr(self, name) is None or getattr(self, name) > 0, "above 0")
        for name in _NOT_NEGATIVE:
            self._check(name, (getattr(self, name) or 0) >= 0, "0 or more")
        for name in ("dropout", "noise", "validation_share"):
            self._check(name, 0 <= getattr(self, name) < 1, "at least 0 and below 1")
        self._check("seed", self.seed < 2**31, f"below {2**31}")
        self._check("synthetic_share", 0 <= (self.synthetic_share or 0) <= 1, "between 0 and 1")
        self._check("hidden_size", self.hidden_size % self.attention_heads == 0, "a multiple of attention_heads")

    def _check(self, name: str, holds: bool, expected: str) -> None:
        if not holds:
            raise InputError(f"{name} is {getattr(self, name)!r}, but must be {expected}.")


_NOT_NEGATIVE = (
    "seed",
    "steps",
    "pretraining_steps",
    "distillation_steps",
    "weight_decay",
    "category_weight",
    "max_ranker_offers",
)
_POSITIVE = (
    "vocabulary_size",
    "layers",
    "hidden_size",
    "attention_heads",
    "feed_forward_size",
    "output_size",
    "max_tokens",
    "pretraining_batch_size",
    "pretraining_learning_rate",
    "batch_size",
    "learning_rate",
    "margin",
    "temperature",
    "reembed_every",
    "max_validation_offers",
    "validate_every",
    "max_encoder_products",
    "shards",
)
