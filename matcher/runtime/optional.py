"""Packages that an install for serving alone leaves out, or that only some users want."""

from importlib.util import find_spec

from offermatch.core.errors import OfferMatchError, Remedy


def require(purpose: str, *modules: str, remedy: str = "") -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        remedy = remedy or f"Run `pip install {' '.join(missing)}`."
        raise OfferMatchError(
            f"{purpose} needs {', '.join(missing)}, which this installation lacks.",
            Remedy(remedy, "Ask whoever runs the service to install it."),
        )
