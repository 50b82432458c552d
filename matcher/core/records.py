"""Offer, Product, Match: the words that every folder shares."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from operator import attrgetter, itemgetter
from types import MemberDescriptorType
from typing import Literal, NamedTuple, TypeVar, cast

Decision = Literal["match", "review", "none"]
Change = Literal["new", "changed", "same", "gone"]  # of an offer, since its seller's previous feed
LabelKind = Literal["confirm", "reject", "absent"]
R = TypeVar("R", bound="Record")


class RowNumber(str):
    """The id of a record that came without one. It tells nothing about the same number in another file."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """What offers and products have in common. A field that is not known is empty."""

    id: str = ""
    title: str
    brand: str = ""
    category: str = ""
    gtin: str = ""
    mpn: str = ""
    price: float | None = None
    currency: str = ""
    description: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __reduce__(self) -> tuple[object, ...]:
        """Large files are spooled, and the default takes several times as long."""
        return from_values, (type(self), _slots(cast(type, type(self)))[0](self))


@cache
def _slots(kind: type) -> tuple[Callable[[Record], tuple[object, ...]], list[Callable[..., None]]]:
    """A function that reads all the fields, and one that sets each."""
    names = [one.name for one in fields(kind)]

    def setter(name: str) -> Callable[..., None]:
        if isinstance(slot := getattr(kind, name, None), MemberDescriptorType):
            return slot.__set__
        return lambda record, value: object.__setattr__(record, name, value)  # a user's subclass may have no slots

    return attrgetter(*names), list(map(setter, names))


def from_values(kind: type[R], values: Iterable[object]) -> R:
    """One for each field, in their order. It is several times as quick as the constructor."""
    record = object.__new__(kind)
    for put, value in zip(_slots(cast(type, kind))[1], values, strict=True):
        put(record, value)
    return record


@dataclass(frozen=True, slots=True, kw_only=True)
class Offer(Record):
    """A seller's listing. It is known by its seller and its id: two sellers may use the same id."""

    seller: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Product(Record):
    """An entry of the catalog."""

    family_id: str = ""  # the shop's own id for the model that this is a variant of
    image: str = ""  # the web address of a picture


class ConfirmedOffer(NamedTuple):
    """An offer whose product is known."""

    offer: Offer
    product_id: str


@dataclass(frozen=True, slots=True)
class Candidate:
    product: Product
    probability: float
    opinion: float | None = None  # a trusted judge's chance that it is right
    quantity: int = 1  # how many of the product the offer is; a pack of several is never matched automatically


class Reasons:
    """A field that may be given as a function, which words the reasons when they are first read."""

    def __get__(self, match: "Match | None", _: type) -> tuple[str, ...]:
        if match is None:
            raise AttributeError  # which tells `dataclass` that the field has no default
        if callable(reasons := vars(match)["reasons"]):
            reasons = vars(match)["reasons"] = reasons()
        return tuple(reasons)

    def __set__(self, match: "Match", reasons: tuple[str, ...] | Callable[[], tuple[str, ...]]) -> None:
        vars(match)["reasons"] = reasons


@dataclass(frozen=True)
class Match:
    """The answer for one offer. `candidates` is sorted, best first, whatever the decision."""

    offer: Offer
    decision: Decision
    reasons: Reasons = Reasons()
    candidates: tuple[Candidate, ...] = ()

    @property
    def product(self) -> Product | None:
        """The matched product; None unless the decision is "match"."""
        return self.candidates[0].product if self.decision == "match" else None

    @property
    def probability(self) -> float:
        """The probability that the best candidate is right."""
        return self.candidates[0].probability if self.candidates else 0.0

    @property
    def opinion(self) -> float | None:
        """A trusted judge's chance that the best candidate is right, if it was asked."""
        return self.candidates[0].opinion if self.candidates else None

    @property
    def quantity(self) -> int:
        """How many of the best candidate the offer is: 6 for a pack of six of it, and otherwise 1."""
        return self.candidates[0].quantity if self.candidates else 1


@dataclass(frozen=True, slots=True)
class Verdict:
    """A person's decision about an offer. "absent" says that it was in none of the products at that time."""

    number: int
    kind: LabelKind
    offer: Offer
    product_id: str  # empty for "absent"
    made_at: str  # ISO 8601, in UTC
    reviewer: str = ""  # who gave it, if they said
    quantity: int = 1  # how many of the product a confirmed offer is


def text_of(record: Record) -> str:
    """The title, and the values that it does not already hold. Descriptions and attribute names match worse."""
    text = record.title
    if record.brand and record.brand.casefold() not in text.casefold():
        text = f"{record.brand} {text}"
    for value in (record.mpn, *map(itemgetter(1), sorted(record.attributes.items()))):
        if value and f" {value.casefold()} " not in f" {text.casefold()} ":
            text = f"{text} {value}"
    return text


def has_title(record: Record) -> bool:
    return any(map(str.isalnum, record.title))


def completeness(record: Record) -> float:
    """How many fields are filled in. The length of the title and description breaks ties."""
    fields = (record.brand, record.category, record.gtin, record.mpn, record.price, record.description)
    length = 10 * len(record.title) + len(record.description)
    return sum(map(bool, fields)) + len(record.attributes) + length / (length + 1)


def variant_title(record: Record) -> str:
    """The title, with the values that tell the record from its variants: "Crew T-Shirt (Navy, XL)"."""
    title = f" {record.title.casefold()} "
    values = [value for value in record.attributes.values() if value and f" {value.casefold()} " not in title]
    return f"{record.title} ({', '.join(values)})" if values else record.title
