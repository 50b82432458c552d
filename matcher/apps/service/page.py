"""What all the routes of the review page have in common."""

from collections.abc import Iterator

from fastapi import APIRouter, Depends

from offermatch.apps.service.refusals import Refusal
from offermatch.core.errors import InputError, OfferMatchError

INTERNAL = "/internal"


def page_router() -> APIRouter:
    return APIRouter(prefix=INTERNAL, include_in_schema=False, dependencies=[Depends(_in_plain_words)])


def _in_plain_words() -> Iterator[None]:
    try:
        yield
    except OfferMatchError as error:
        raise Refusal(422 if isinstance(error, InputError) else 503, error.plain) from error
