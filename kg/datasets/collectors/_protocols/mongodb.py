"""D-NET's metadata stores, in MongoDB or dumped from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import parse_qsl, urlsplit

from sericin.kg.datasets.collectors._parts.documents import File, collect_file
from sericin.kg.datasets.collectors._parts.envelope import own_identifier
from sericin.kg.datasets.collectors._parts.harvest import Harvest
from sericin.kg.datasets.collectors._parts.json_xml import load_json
from sericin.kg.datasets.collectors._parts.splitting import whole_record
from sericin.kg.datasets.collectors._parts.xml_text import serialised
from sericin.kg.datasets.collectors.protocol import Collect, Record, protocol
from sericin.kg.guards.fetching import PassingError, RefusalError, shown
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.plugins.parameters import Named

if TYPE_CHECKING:
    from pymongo import MongoClient

_BATCH_SIZE = 500
# Others would have the driver read local files, use a proxy or ask a cloud for the machine's own credentials.
_OPTIONS = (
    "authsource",
    "tls",
    "ssl",
    "replicaset",
    "readpreference",
    "directconnection",
    "appname",
    "retrywrites",
    "w",
)


@protocol("mongoDump", "Dump of a D-NET store", "D-NET")
def mongo_dump(*, path: Annotated[str, "The file, if it is not `baseUrl`."] = "") -> Collect:
    """A local or remote file, plain or compressed, with one JSON object to a line. The `body` of each is a finished
    record, which keeps its envelope and its `objIdentifier`."""

    def records(file: File) -> Iterator[Record]:
        with file.member.open() as stream:
            for number, line in enumerate(stream, 1):
                if line.strip():
                    # A line that is cut off shows that the dump is, so it is no mere invalid record.
                    with located(f"line {number}"):
                        stored = load_json(line)
                    yield _record(stored, f"File '{file.name}', line {number}")

    def collect(harvest: Harvest) -> None:
        harvest.identifier_path = ""
        collect_file(harvest, path.strip() or harvest.base_url, records)

    return collect


@protocol("remoteMdStore", "Remote D-NET store", "D-NET")
def remote_store(
    *,
    database: Annotated[str, "The database.", Named("remote_database")] = "mdstore",
    store_id: Annotated[str, "The store's `mdId`.", Named("remote_mdstore_id")] = "",
    other_database: Annotated[str, "Another name for `remote_database`.", Named("mongodb_dbname")] = "",
    other_store_id: Annotated[str, "Another name for `remote_mdstore_id`.", Named("mdstore_id")] = "",
) -> Collect:
    """The records of a store at a `mongodb://` address. It needs the extra `sericin[mongodb]`."""
    if not (store_id := store_id or other_store_id):
        raise InvalidInputError("The parameter 'remote_mdstore_id' is required.")

    def attempt(harvest: Harvest) -> None:
        with _connected(harvest) as client:
            from bson import json_util

            stores = client[other_database or database]
            if not (name := (stores["metadataManager"].find_one({"mdId": store_id}) or {}).get("currentId")):
                raise RefusalError(f"the database '{stores.name}' has no store '{store_id}'.")
            document = harvest.document(name)
            after = {"_id": {"$gt": json_util.loads(document.cursor["after"])}} if document.cursor else {}
            if not after:
                harvest.ledger.begin(document)
            size = min(_BATCH_SIZE, harvest.limit or _BATCH_SIZE)
            for batch in batched(stores[name].find(after, sort=[("_id", 1)], batch_size=size), size, strict=False):
                records = (_record(stored, f"The document {stored['_id']}") for stored in batch)
                harvest.add(document, records, {"after": json_util.dumps(batch[-1]["_id"])})
            harvest.ledger.finish(document)

    def collect(harvest: Harvest) -> None:
        with located(shown(harvest.base_url)):
            harvest.patience.persist(lambda: attempt(harvest))

    return collect


def _record(stored: Any, place: str) -> Record:
    if not (isinstance(stored, dict) and isinstance(body := stored.get("body"), str)):
        return Record(None, problem=f"{place}: it has no body.")
    # It is text by now, whatever encoding it declares.
    body = body.partition("?>")[2] if body.lstrip().startswith("<?xml ") else body
    try:
        xml = serialised(whole_record(body.encode(errors="replace")))
    except InvalidInputError as error:
        return Record(None, problem=f"{place}: {error}")
    return Record(own_identifier(xml) or str(stored.get("originalId") or stored.get("id") or ""), xml)


@contextmanager
def _connected(harvest: Harvest) -> Iterator[MongoClient[dict[str, Any]]]:
    """To the one host that the address names, never to others that the server says are its peers."""
    try:
        from pymongo import MongoClient, errors, uri_parser
    except ImportError:
        raise InvalidInputError("This protocol needs MongoDB's driver: pip install 'sericin[mongodb]'") from None

    url = harvest.base_url
    try:
        if not url.startswith("mongodb://"):
            raise ValueError
        for name, _ in parse_qsl(urlsplit(url).query.replace(";", "&")):
            if name.lower() not in _OPTIONS:
                raise InvalidInputError(f"the option '{name}' is not allowed in the address.")
        ((host, port),) = uri_parser.parse_uri(url)["nodelist"]
        if port is None:
            raise ValueError
    except ValueError, errors.PyMongoError:
        raise InvalidInputError("the address must start with mongodb:// and name one host.") from None
    harvest.context.network.check_host(host, port)
    wait = int(harvest.patience.manners.timeout_seconds * 1000)
    timeouts = {"serverSelectionTimeoutMS": min(wait, 5000), "connectTimeoutMS": wait, "socketTimeoutMS": wait}
    try:
        with MongoClient[dict[str, Any]](url, directConnection=True, **timeouts) as client:  # type: ignore[arg-type]
            yield client
    except errors.PyMongoError as error:
        kind = PassingError if isinstance(error, errors.ConnectionFailure | errors.CursorNotFound) else RefusalError
        raise kind(f"it could not be read ({str(error).partition(', ')[0]}).") from None
