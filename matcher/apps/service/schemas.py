"""The JSON of /v1. Unknown fields are refused, so that a misspelt one is never silently ignored."""

from itertools import islice
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from offermatch.apps.service import limits
from offermatch.core.records import Change, Decision, LabelKind
from offermatch.model.calibration.curve import DEFAULT_PRECISION
from offermatch.model.scored import CANDIDATES_SHOWN

Id = Annotated[str, Field(max_length=limits.ID_CHARACTERS)]
Text = Annotated[str, Field(max_length=limits.FIELD_CHARACTERS)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _with_few_faults(cls, given: Any) -> Any:
        """Pydantic describes every fault, which for a body full of them takes a hundred times its size."""
        if not isinstance(given, dict):
            return given
        kept = dict(islice(given.items(), len(cls.model_fields) + 1))  # of so many, at least one is unknown
        kept |= {name: given[name] for name in cls.model_fields if name in given}
        if isinstance(attributes := kept.get("attributes"), dict):
            kept["attributes"] = dict(islice(attributes.items(), limits.ATTRIBUTES + 1))
        return kept


class RecordInput(Request):
    """An offer or a product. Only the title is required."""

    id: Id | None = None
    title: Text
    brand: Text | None = None
    category: Text | None = None
    gtin: Text | None = Field(None, description="A barcode, or several separated by ;")
    mpn: Text | None = Field(None, description="The maker's part number")
    price: float | None = Field(None, ge=0, lt=1e15, allow_inf_nan=False)
    currency: Text | None = None
    description: str | None = Field(None, max_length=limits.DESCRIPTION_CHARACTERS)
    family_id: Id | None = Field(None, description="Of a product: your id for the model that it is a variant of")
    image: Text | None = Field(None, description="The http or https address of a picture")
    url: Text | None = Field(None, description="Its own page, which a feed keeps as the offer's link")
    attributes: dict[Text, Text] | None = Field(
        None, max_length=limits.ATTRIBUTES, description="Anything else, such as a colour or a size"
    )

    def cells(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class OfferInput(RecordInput):
    seller: Text | None = Field(None, description="Two sellers may use the same id")
    availability: Text | None = Field(None, description="Such as 'in stock' or 'sold out'")
    sale_price: float | None = Field(None, ge=0, lt=1e15, allow_inf_nan=False)
    shipping: float | None = Field(None, ge=0, lt=1e15, allow_inf_nan=False)


class _Settings(Request):
    absent: float | None = Field(None, ge=0, lt=1, description="The share of such offers that are not in the catalog")
    seller: Text | None = Field(None, description="Whose offers these are")
    precision: float = Field(DEFAULT_PRECISION, gt=0, le=1, description="The share of 'match' decisions to be right")
    candidates: int = Field(3, ge=0, le=CANDIDATES_SHOWN, description="How many candidates to return at most")
    judge: bool = Field(False, description="Wait for the service's language model, where an offer is in doubt")


class MatchRequest(_Settings):
    offer: OfferInput


class BatchRequest(_Settings):
    offers: list[OfferInput] = Field(max_length=limits.BATCH_OFFERS, fail_fast=True)


class DecisionRequest(Request):
    kind: LabelKind = Field(description="'absent' says that the offer is none of the products now in the catalog")
    offer: OfferInput
    seller: Text | None = Field(None, description="Whose offer it is")
    product_id: Id | None = Field(None, description="Required, except for 'absent'")
    reviewer: Id | None = Field(None, description="Who decided")
    quantity: int | None = Field(None, ge=1, description="For 'confirm': the offer is a pack of so many")


class DecisionBatch(Request):
    decisions: list[DecisionRequest] = Field(max_length=limits.LISTED, fail_fast=True)


class FeedRequest(Request):
    offers: list[OfferInput] = Field(fail_fast=True)
    seller: Text | None = Field(None, description="Whose offers these are, unless each names its own")
    precision: float = Field(DEFAULT_PRECISION, gt=0, le=1, description="The share of 'match' decisions to be right")
    date: Id | None = Field(None, description="When the offers were collected, as 2026-03-09; by default today")
    partial: bool = Field(False, description="The other stored offers are left alone")
    force: bool = Field(False, description="Even if over half of a seller's offers are gone")
    dry_run: bool = Field(False, description="Only say what would change")
    currency: Id | None = Field(None, description="Of prices that state none. It is remembered, as the next two are")
    tax: float | None = Field(None, description="The percentage to add to net prices")
    net: bool | None = Field(None, description="All prices are net")


class AuditRequest(Request):
    size: int = Field(200, ge=1, le=limits.LISTED)
    seller: Text | None = Field(None, description="Leave it out to draw from all feeds")


class AuditAnswer(Request):
    seller: Text
    offer_id: Id
    candidate_id: Id
    answer: Literal["yes", "no"]


class AuditAnswers(Request):
    answers: list[AuditAnswer] = Field(fail_fast=True)


class Response(BaseModel):
    @classmethod
    def of(cls, value: object) -> Self:
        return cls.model_validate(value, from_attributes=True)


class Record(Response):
    """An offer or a product as it was understood. Text that is not known is empty."""

    id: str
    title: str
    brand: str
    category: str
    gtin: str
    mpn: str
    price: float | None
    currency: str
    description: str
    attributes: dict[str, str]


class Offer(Record):
    seller: str


class Product(Record):
    family_id: str
    image: str


class ProductList(Response):
    products: list[Product]
    next_after: str | None = Field(description="If more follow, the 'after' that lists them")


class Candidate(Response):
    product: Record
    probability: float


class MatchResult(Response):
    offer_id: str
    decision: Decision
    product: Record | None = Field(description="Only for 'match'")
    probability: float = Field(description="That the best candidate is right")
    opinion: float | None = Field(None, description="With 'judge': its chance for the best candidate, if it was asked")
    warnings: list[str] = Field([], description="With 'judge': that it failed, or was not trusted")
    reasons: list[str]
    candidates: list[Candidate] = Field(description="Best first, whatever the decision")


class BatchResult(Response):
    results: list[MatchResult] = Field(description="One an offer, in the order given")


class RecordedDecision(Response):
    number: int
    kind: LabelKind
    offer: Offer
    product_id: str = Field(description="Empty for 'absent'")
    made_at: str = Field(description="ISO 8601, in UTC")
    reviewer: str
    quantity: int = 1


class DecisionList(Response):
    decisions: list[RecordedDecision]
    next_after: int | None = Field(description="If more follow, the 'after' that lists them")


class Feed(Response):
    seller: str
    file: str
    judged_at: str = Field(description="ISO 8601, in UTC")
    precision: float
    absent_share: float = Field(description="The estimated share of its offers that are not in the catalog")
    decisions: dict[Decision, int] = Field(description="How many offers got each")
    judge_summary: str = Field(description="What the judge did, if the service has one")


class FeedList(Response):
    feeds: list[Feed]


class SellerSummary(Response):
    """The whole numbers count offers."""

    seller: str
    offers: int
    matched: int
    review: int
    none: int
    new: int
    changed: int
    gone: int
    absent_share: float
    is_late: bool = Field(description="The file is older than the stored feed, so it changed only the history")


class FeedResult(FeedList):
    sellers: list[SellerSummary] = Field(description="What this request's offers showed")


class FeedOffer(Response):
    place: int = Field(description="In its file, from 0")
    offer: Offer
    decision: Decision
    candidate_id: str = Field(description="The best candidate, which for 'match' is the product")
    probability: float
    opinion: float | None = Field(description="The judge's chance for the candidate, if it was asked")
    reasons: list[str]
    change: Change = Field(description="Since the seller's previous feed")


class FeedOfferList(Response):
    offers: list[FeedOffer]
    next_after: int | None = Field(description="If more follow, the 'after' that lists them")


class AuditQuestion(Response):
    seller: str
    offer_id: str
    candidate_id: str
    offer_title: str
    candidate_title: str
    link: str


class AuditSample(Response):
    questions: list[AuditQuestion]


class AuditResult(Response):
    answers: int
    checked: int = Field(description="Of those, how many were about automatic matches")
    precision: float | None
    low: float | None = Field(description="With 'high', the 90% interval")
    high: float | None
    matched_before: int = Field(description="Automatic matches among the offers that nobody has answered")
    matched_after: int


class Rows(Response):
    rows: list[dict[str, str | int | float | None]] = Field(description="With the columns of the command's file")
    total: int
    warnings: list[str] = Field([], description="Such as about prices that are not compared")
    summary: list[str] = Field([], description="Of a search, as its command prints it")


class Error(Response):
    error: str
    field: str | None = Field(description="The field or header at fault, such as offers[3].title")
