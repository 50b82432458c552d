"""What all the routes of the review page have in common."""

from collections.abc import Iterator

from fastapi import APIRouter, Depends

from offermatch.apps.review.wording import for_the_page
from offermatch.apps.service.refusals import Refusal
from offermatch.core.errors import InputError, OfferMatchError
from offermatch.store.model import Model

INTERNAL = "/internal"


def worded(model: Model, message: str) -> str:
    return for_the_page(message, model.catalog.store.database.file.parent)


def page_router(model: Model) -> APIRouter:
    def in_the_pages_words() -> Iterator[None]:
        try:
            yield
        except OfferMatchError as error:
            raise Refusal(422 if isinstance(error, InputError) else 503, worded(model, str(error))) from error

    return APIRouter(prefix=INTERNAL, include_in_schema=False, dependencies=[Depends(in_the_pages_words)])
