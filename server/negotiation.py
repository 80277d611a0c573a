"""Choose a response's media type from the Accept header (RFC 9110, section 12.5.1)."""

from collections.abc import Sequence
from functools import lru_cache

from starlette.requests import Request

from sericin.kg.model.errors import NotAcceptableError


def negotiate(request: Request, offered: Sequence[str]) -> str:
    """The offered type that the client likes best. The order of `offered` settles what the client leaves open."""
    if (best := preferred(request, offered)) is None:
        raise NotAcceptableError(f"The Accept header allows none of the available types: {', '.join(offered)}.")
    return best


def preferred(request: Request, offered: Sequence[str]) -> str | None:
    return _preferred(",".join(request.headers.getlist("accept")).strip() or "*/*", tuple(offered))


@lru_cache(maxsize=256)
def _preferred(accept: str, offered: tuple[str, ...]) -> str | None:
    ranges: dict[str, tuple[float, int]] = {}
    for position, entry in enumerate(accept.lower().split(",")):
        name, *parameters = (part.strip() for part in entry.split(";"))
        ranges.setdefault("*/*" if name == "*" else name, (_quality(parameters), position))

    def rank(media_type: str) -> tuple[float, int, int]:
        for vagueness, name in enumerate((media_type, media_type.partition("/")[0] + "/*", "*/*")):
            if name in ranges:
                quality, position = ranges[name]
                return quality, -vagueness, -position
        return 0, 0, 0

    best = max(offered, key=rank)
    return best if rank(best)[0] > 0 else None


def _quality(parameters: Sequence[str]) -> float:
    try:
        return next((float(parameter[2:]) for parameter in parameters if parameter.startswith("q=")), 1.0)
    except ValueError:
        return 1.0
