"""The public routes for products and decisions, and what all routes under /v1 share."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Path, Query, Request, Security
from fastapi.security import HTTPBearer

from offermatch.apps.service import limits, schemas
from offermatch.apps.service.refusals import Refusal, blaming
from offermatch.core.records import Offer, has_title
from offermatch.engine import Matcher, model_of
from offermatch.io.reading import as_offer, read_products
from offermatch.io.values import text

ProductId = Annotated[str, Path(max_length=limits.ID_CHARACTERS, description="It may hold slashes")]
Limit = Annotated[int, Query(ge=1, le=limits.LISTED)]
Offset = Annotated[int, Query(ge=0, lt=2**62, description="How many rows to pass over")]
RequestKey = Annotated[
    str | None,
    Header(max_length=limits.KEY_CHARACTERS, description="A repeat with this key gets the first answer again"),
]
_TOKEN = "The token that the service was started with, if any. It is sent as `Authorization: Bearer TOKEN`."
_NOT_OF_A_DECISION = {"url", "availability", "sale_price", "shipping"}
_PRODUCT = "/products/{id:path}"


def public_router(tag: str) -> APIRouter:
    described = Security(HTTPBearer(auto_error=False, description=_TOKEN))  # Guard enforces it
    refused = {"model": schemas.Error, "description": "The request is refused"}
    failed = {"model": schemas.Error, "description": "The model cannot be read or written"}
    checks = [described, Depends(_refuse_unknown_filters)]
    return APIRouter(prefix="/v1", tags=[tag], dependencies=checks, responses={"4XX": refused, "5XX": failed})


async def _refuse_unknown_filters(request: Request) -> None:
    """A misspelt one would otherwise bring everything back, and so would one of two with the same name."""
    known = {field.alias: field for field in request.scope["route"].dependant.query_params}
    for name in request.query_params:
        if name not in known:
            takes = f"takes {', '.join(known)}" if known else "takes none in its query"
            raise Refusal(422, f"There is no parameter '{name[:100]}'. This route {takes}.", name[:100])
        if len(request.query_params.getlist(name)) > 1 and known[name].default != ():
            raise Refusal(422, f"The parameter '{name}' is given twice. Ask for one at a time.", name)


def page_of(rows: Sequence[Mapping[str, Any]], offset: int, limit: int, **remarks: list[str]) -> schemas.Rows:
    return schemas.Rows.of({"rows": rows[offset : offset + limit], "total": len(rows), **remarks})


def product_routes(matcher: Matcher) -> APIRouter:
    router = public_router("Products")

    @router.get("/products", summary="List the catalog")
    def list_products(
        after: Annotated[str, Query(description="Only those with a later id")] = "", limit: Limit = limits.LISTED
    ) -> schemas.ProductList:
        """In the order of their ids."""
        later = model_of(matcher).catalog.store.products_after(text(after), limit + 1)
        next_after = later[limit - 1].id if len(later) > limit else None
        return schemas.ProductList.of({"products": later[:limit], "next_after": next_after})

    @router.put(_PRODUCT, summary="Add or replace a product")
    def put_product(id: ProductId, given: schemas.RecordInput) -> schemas.Product:
        """It is on disk, and can be matched, when the answer comes."""
        if not text(id):
            raise Refusal(422, "The id is empty. Put the product at /v1/products/ID.", "id")
        if given.id and text(given.id) != text(id):
            raise Refusal(422, f"The body's id is '{given.id}', but the address says '{id}'. Leave it out.", "id")
        with blaming("body"):
            [product] = read_products([{**given.cells(), "id": id}])
        if not has_title(product):
            raise Refusal(422, "The title has no letter or digit, so nothing could match it.", "title")
        matcher.add(product)
        return schemas.Product.of(product)

    @router.get(_PRODUCT, summary="Read a product")
    def get_product(id: ProductId) -> schemas.Product:
        if (product := model_of(matcher).catalog.product(text(id))) is None:
            raise Refusal(404, f"The product '{id}' is not in the catalog. Check the id.", "id")
        return schemas.Product.of(product)

    @router.delete(_PRODUCT, summary="Remove a product", status_code=204)
    def delete_product(id: ProductId) -> None:
        """Its decisions are kept, and count again if it returns."""
        with blaming("id", 404):
            matcher.remove(id)

    return router


def decision_routes(matcher: Matcher) -> APIRouter:
    router, store = public_router("Decisions"), model_of(matcher).catalog.store

    def recorded(given: schemas.DecisionRequest, place: str = "") -> schemas.RecordedDecision:
        offer, product_id = offer_of(given.offer, f"{place}offer", given.seller), given.product_id or ""
        if bool(product_id) == (given.kind == "absent"):
            problem = f"'{given.kind}' {'takes no' if product_id else 'needs a'} product_id."
            raise Refusal(422, problem, f"{place}product_id")
        with blaming(place + ("product_id" if has_title(offer) else "offer.title")):
            if given.kind == "reject":
                return schemas.RecordedDecision.of(store.reject(offer, product_id, given.reviewer or ""))
            return schemas.RecordedDecision.of(
                store.confirm(offer, product_id or None, given.reviewer or "", given.quantity)
            )

    @router.post("/decisions", summary="Record a person's decision", status_code=201)
    def record_decision(given: schemas.DecisionRequest, idempotency_key: RequestKey = None) -> schemas.RecordedDecision:
        """It takes effect at once, and retraining learns from it."""
        if not idempotency_key:
            return recorded(given)
        left_out: dict[str, Any] = {
            "offer": _NOT_OF_A_DECISION,
            **({"quantity": True} if given.quantity is None else {}),
        }
        request = hashlib.sha256(json.dumps(given.model_dump(exclude=left_out), sort_keys=True).encode()).hexdigest()
        with store.database.writing():
            if (earlier := store.reviews.answered_request(idempotency_key)) is None:
                store.reviews.keep_answer(idempotency_key, request, (answer := recorded(given)).model_dump())
                return answer
        if earlier[0] != request:
            raise Refusal(422, "This key came with another decision before. Use a new one.", "Idempotency-Key")
        if earlier[2]:
            problem = f"The decision {earlier[1]['number']} that came with this key has been undone since."
            raise Refusal(409, f"{problem} To record it again, use a new key.", "Idempotency-Key")
        return schemas.RecordedDecision.of(earlier[1])

    @router.post("/decisions/batch", summary="Record many decisions", status_code=201)
    def record_decisions(given: schemas.DecisionBatch) -> schemas.DecisionList:
        """All of them or none, in the order given."""
        with store.database.writing():
            made = [recorded(one, f"decisions[{place}].") for place, one in enumerate(given.decisions)]
        return schemas.DecisionList.of({"decisions": made, "next_after": None})

    @router.get("/decisions", summary="List the decisions that stand")
    def list_decisions(
        after: Annotated[int, Query(ge=0, lt=2**62, description="Only those with a higher number")] = 0,
        limit: Limit = limits.LISTED,
    ) -> schemas.DecisionList:
        """Oldest first."""
        later = store.standing_labels(after, limit + 1)
        next_after = later[limit - 1].number if len(later) > limit else None
        return schemas.DecisionList.of({"decisions": later[:limit], "next_after": next_after})

    @router.delete("/decisions/{number}", summary="Undo a decision", status_code=204)
    def undo_decision(number: int) -> None:
        """What it overruled stands again."""
        with blaming("number", 404):
            matcher.undo(number)

    return router


def offer_of(given: schemas.OfferInput, field: str, seller: str | None) -> Offer:
    with blaming(field):
        return as_offer(given.cells(), seller or "")
