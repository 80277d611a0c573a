"""Where credentials stand in a piece of text. Each finder finds the same places again once they are masked."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

MASK = "********"
ENCRYPTED = "PASSWORD_PARAMETER:"  # with a key that only the exporting server has


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    parameter: str = ""  # within a document
    derived: bool = False  # a template computes it from a sensitive variable, so nobody enters it


_SECRET_NAME = re.compile(
    r"""(?: pass(?:word|wd|phrase|code) | pwd | (?:^|[_.-])pass | secret | credentials? | cookie
          | (?<!page)(?<!next)(?<!resumption)token
          | (?:api|app|access|account|auth|client|encryption|licen[cs]e|master|private|secret|shared|sign(?:ing)?
              |subscription|functions) [_.-]? key
          | authorization (?:[_.-]?header[_.-]?value)?
        ) (?:[_.-]?(?:value|base64|\d+))? $""",
    re.IGNORECASE | re.VERBOSE,
)
_ADDRESS_NAME = re.compile(r"(url|uri|endpoint|host|hostname|servers?|address|proxy|port|dsn)$", re.IGNORECASE)
_SHORT_NAMES = {"key", "sig", "signature", "x-amz-signature", "auth", "appid", "jwt"}  # secret only in a request

_URL = re.compile(r"(?<![\w+.-])(?:jdbc:|[A-Za-z][\w+.-]{0,40}://)(?:(?!\]\]>)(?:\{[^{}\n<]{0,500}\}|[^\s\"<>]))+")
# People write passwords with '@' and '/' without encoding them.
_USER_INFO = re.compile(
    r"://[^\s:/?#\[\];]{0,256}:(?!\d+[/?;#])"
    r"((?:(?!://)[^?;]){1,2000}|(?:(?!://).){1,2000}?)@(?=[^@/?;]*+(?:[/?;]|$))"
    r"|^https?://([^\s:/?#@]+)@"
    r"|^jdbc:oracle:\w+:[^\s/@]+/(\S{1,500})@",
    re.IGNORECASE,
)
_PAIR_NAME = re.compile(r"(?<![^\s?&;,:])([\w.-]{1,100})=")
_QUOTED = r"""(?:\{(?![{%])(?:\}\}|[^}\n]){0,500}\}|'[^'\n]{0,500}'|"[^"\n]{0,500}")"""
_QUERY_VALUE = re.compile(rf"{_QUOTED}|(?:&(?:lt|gt|quot|apos|#\w+);|\{{\{{[^}}\n]{{0,500}}\}}\}}|[^\s&;])+")
_PROPERTY_VALUE = re.compile(rf"{_QUOTED}|(?:&(?:amp|lt|gt|quot|apos);|[^;\r\n])+")  # after ';', as in ODBC and JDBC
_LINE_END = r"&#(?:1[03]|x[AD]);"  # as an XML attribute has it
_HEADER = re.compile(
    rf"(?:^|{_LINE_END})[ \t]*(?P<name>[\w-]{{1,100}})[ \t]*:[ \t]*+(?P<value>(?:(?!{_LINE_END})[^\r\n])+)",
    re.MULTILINE,
)
_JSON_MEMBER = re.compile(r"""("|&quot;)(?P<name>[\w.-]{1,100})\1\s*:\s*\1(?P<value>(?:\\.|(?!\1)[^\\\n])+)""")
_HOLDS_SETTINGS = re.compile(
    r"header|param|propert(y|ies)$|option|connection|config|content|body|dsn|ur[il]$", re.IGNORECASE
)
_ONLY_REFERENCES = re.compile(r"(?:(?:Bearer|Basic|Token) )?(?:\{\{\s*[\w.]+\s*(?:\|\s*\w+\s*)*\}\})+")


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name[-100:]))


def is_address_name(name: str) -> bool:
    """Whether the parameter decides where a credential is sent."""
    return bool(_ADDRESS_NAME.search(name))


def in_urls(text: str, *, short_names: bool = True) -> Iterator[Span]:
    if "://" in text or "jdbc:" in text:
        for url in _URL.finditer(text):
            for span in _in_url(url[0], _SHORT_NAMES if short_names else ()):
                yield Span(url.start() + span.start, url.start() + span.end)


def _in_url(url: str, short_names: Container[str]) -> Iterator[Span]:
    yield from (Span(*match.span(match.lastindex or 0)) for match in _USER_INFO.finditer(url))
    yield from _in_pairs(url, short_names)


def _in_pairs(text: str, short_names: Container[str]) -> Iterator[Span]:
    position = 0
    while name := _PAIR_NAME.search(text, position):
        position = name.end()
        if is_secret_name(name[1]) or name[1].lower() in short_names:
            is_property = text.endswith(";", 0, name.start()) and not text.endswith("&amp;", 0, name.start())
            if value := (_PROPERTY_VALUE if is_property else _QUERY_VALUE).match(text, position):
                yield Span(*value.span())
                position = value.end()


def _in_fields(text: str) -> Iterator[Span]:
    for match in (*_HEADER.finditer(text), *_JSON_MEMBER.finditer(text)):
        if is_secret_name(match["name"]):
            yield Span(*match.span("value"))


def in_parameter(name: str, text: str, *, secret: bool, settings: bool = True) -> list[Span]:
    """`secret` means that the whole value is one. Without `settings` the text is data, in which only URLs count."""
    whole = [Span(0, len(text))]
    if text and (secret or text.lstrip().startswith(ENCRYPTED)):
        return whole
    if not settings:
        return joined(in_urls(text, short_names=False))
    spans = _in_setting(name, text)
    if not spans:
        return whole if text == MASK else []
    # Text so irregular that masking changes how it reads is hidden as a whole, or it could not be put together again.
    public = masked(text, spans)
    again = _in_setting(name, public)
    return spans if len(again) == len(spans) and masked(public, again) == public else whole


def _in_setting(name: str, text: str) -> list[Span]:
    spans = list(in_urls(text))
    if _URL.match(text) and "\n" not in text:  # the whole value is the URL, so its password may hold spaces and quotes
        spans += _in_url(text, _SHORT_NAMES)
    if _HOLDS_SETTINGS.search(name):
        spans += (*_in_pairs(text, _SHORT_NAMES), *_in_fields(text))
    return joined(spans)


def replaced(text: str, spans: Sequence[Span], replacements: Iterable[str]) -> str:
    parts: list[str] = []
    position = 0
    for span, replacement in zip(spans, replacements, strict=True):
        parts += (text[position : span.start], replacement)
        position = span.end
    return "".join(parts) + text[position:]


def masked(text: str, spans: Sequence[Span]) -> str:
    return replaced(text, spans, [MASK] * len(spans))


def outside_references(template: str, spans: Iterable[Span]) -> list[Span]:
    """In a template, a reference to a variable gives nothing away."""
    return [span for span in spans if not _ONLY_REFERENCES.fullmatch(template[span.start : span.end].strip())]


def joined(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if result and span.start <= result[-1].end:
            last = result.pop()
            span = replace(last, end=max(last.end, span.end))
        result.append(span)
    return result


# Patterns rather than a parser, since the documents of a task that cannot load may be ill-formed or cut off.
_TAG = re.compile(r"""(?:<|(?<=>)(?=\w))\s*(?P<tag>[\w:]*)(?P<attributes>(?:"[^"<]*"?|'[^'<]*'?|[^<>"'])*+)>?""")
_ATTRIBUTE = re.compile(r"""(?<![\w:])(name|value)\s*=\s*(?:"([^"]*)|'([^']*)|([^\s"']+))""")
_CONTENT = re.compile(r"\s*<!\[CDATA\[((?:\]\]\]\]><!\[CDATA\[>|(?!\]\]>|</Param>|<!\[CDATA\[).)*+)|([^<]*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class DocumentValue:
    name: str
    start: int
    text: str
    is_template: bool


def document_values(document: str) -> Iterator[DocumentValue]:
    """The values and templates of the parameters in a task's XML."""
    for tag in _TAG.finditer(document):
        attributes = {match[1]: match for match in _ATTRIBUTE.finditer(document, *tag.span("attributes"))}
        if "name" in attributes:
            name = attributes["name"]
            is_empty = tag["attributes"].endswith("/")
            value = attributes.get("value") or (None if is_empty else _CONTENT.match(document, tag.end()))
            if value and value[group := value.lastindex or 0].strip():
                yield DocumentValue(
                    name[name.lastindex or 0], value.start(group), value[group], tag["tag"] == "Template"
                )
