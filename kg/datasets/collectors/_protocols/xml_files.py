"""One XML file, split into records."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

from sericin.kg.datasets.collectors._parts.documents import File, collect_file
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.splitting import split
from sericin.kg.datasets.collectors.protocol import Collect, protocol
from sericin.kg.guards.files import FileGuard
from sericin.kg.model.errors import InvalidInputError, located

SplitOn = Annotated[tuple[str, ...], "The local names of the elements that are records, in any letter case."]

_SHIPPED = ("mappings", "vocab", "shapes")


def _checked(names: tuple[str, ...]) -> tuple[str, ...]:
    if not names:
        raise InvalidInputError("The parameter 'splitOnElement' is required.")
    return names


@protocol("http", "Remote XML file", "Files")
@protocol("file", "Local XML file", "Files")
@protocol("fileGzip", "Gzipped XML file", "Files")
def xml_file(*, split_on_element: SplitOn) -> Collect:
    """One XML file of any size, split into records. It may be local or remote, and plain or compressed."""
    names = _checked(split_on_element)
    return lambda harvest: collect_file(harvest, harvest.base_url, lambda file: split(file.member.open, names))


@protocol("classpath", "Shipped XML file", "Files")
def classpath(*, split_on_element: SplitOn) -> Collect:
    """Like `file`, for one that is installed with Sericin, in `mappings/`, `vocab/` or `shapes/`."""
    names = _checked(split_on_element)

    def collect(harvest: Harvest) -> None:
        name = harvest.base_url.removeprefix("classpath:").lstrip("/")
        if name.partition("/")[0] not in _SHIPPED:
            raise InvalidInputError(f"A shipped file's name starts with {' or '.join(_SHIPPED)}, unlike '{name}'.")
        file = File.of(harvest, name, FileGuard(Path(str(files("sericin")))).existing(name))
        with located(f"File '{name}'"):
            harvest.replace(harvest.document(name), split(file.member.open, names))

    return collect
