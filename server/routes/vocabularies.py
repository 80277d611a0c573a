"""Installing, listing and searching vocabularies."""

from pathlib import Path
from typing import cast
from uuid import uuid4

from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.responses import JSONResponse, Response

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import check_namespace
from sericin.kg.semantics.vocabularies.index import Among, TermIndex
from sericin.kg.semantics.vocabularies.installing import Installation, vocabulary_document
from sericin.kg.semantics.vocabularies.model import KINDS, Kind
from sericin.kg.semantics.vocabularies.searching import search
from sericin.kg.store.patches import check_writable
from sericin.kg.store.uploads import Document
from sericin.server import term_json
from sericin.server.bodies import MULTIPART, gunzipped, multipart_form, pieces_of, request_body, save
from sericin.server.calls import Call, Routes

routes = Routes()
MAX_RESULTS = 1000


def language_of(call: Call) -> str:
    """`lang`, or else the browser's first choice."""
    return call.text("lang", "") or call.request.headers.get("accept-language", "").split(",")[0].split(";")[0].strip()


def kinds_of(call: Call) -> list[Kind]:
    kinds = [kind for each in call.request.query_params.getlist("kind") for kind in each.split(",") if kind]
    if unknown := set(kinds) - set(KINDS):
        raise InvalidInputError(f"'{min(unknown)}' is no kind of term. Use {', '.join(KINDS)}.")
    return cast("list[Kind]", kinds)


def chosen_indexes(call: Call) -> list[TermIndex]:
    vocabularies, chosen = call.workspace.vocabularies, filter(None, call.request.query_params.getlist("vocabulary"))
    return [vocabularies.index(iri) for iri in chosen] or vocabularies.indexes()


@routes.on("GET", "/vocabularies/search")
def search_terms(call: Call) -> object:
    limit, offset = call.number("limit", 20, MAX_RESULTS), call.number("offset", 0, 10 * MAX_RESULTS)
    hits = search(chosen_indexes(call), call.text("q"), Among(kinds_of(call)), offset + limit + 1)
    language = language_of(call)
    results = [term_json.hit(each, language) for each in hits[offset : offset + limit]]
    return {"results": results, "more": len(hits) > offset + limit}


@routes.on("GET", "/vocabularies")
def list_vocabularies(call: Call) -> object:
    vocabularies, language = call.workspace.vocabularies, language_of(call)
    if iri := call.text("iri", ""):
        return term_json.vocabulary(vocabularies.index(iri).vocabulary, language)
    return [term_json.vocabulary(each.vocabulary, language) for each in vocabularies.indexes()]


@routes.on("PUT", "/vocabularies", streams=True)
@routes.on("POST", "/vocabularies", streams=True)
async def install_vocabulary(call: Call) -> Response:
    iri, url, prefix = (call.text(name, "") or None for name in ("iri", "url", "prefix"))
    check_writable(iri)
    if prefix:
        check_namespace(prefix, "urn:")
    with call.workspace.sparql.scratch() as folder:
        documents = await _documents(call, folder)
        if bool(documents) == bool(url):
            raise InvalidInputError("Send the vocabulary in the body, or give its address with '?url=', but not both.")
        wanted = Installation(iri=iri, documents=documents, url=url, prefix=prefix)
        vocabulary, is_new = await run_in_threadpool(call.workspace.vocabularies.install, wanted)
    return JSONResponse(term_json.vocabulary(vocabulary, language_of(call)), 201 if is_new else 200)


async def _documents(call: Call, folder: Path) -> list[Document]:
    max_bytes, documents = call.workspace.settings.sparql.upload_bytes, []
    if call.media_type != MULTIPART:
        await save(request_body(call.request, max_bytes), path := folder / "body")
        return [vocabulary_document(path, call.media_type, "", "The content")] if path.stat().st_size else []
    async with multipart_form(call.request, max_bytes) as form:
        for file in (part for _, part in form.multi_items() if isinstance(part, UploadFile)):
            name, path = file.filename or "", folder / uuid4().hex
            await save(gunzipped(pieces_of(file)) if name.lower().endswith(".gz") else pieces_of(file), path)
            documents.append(vocabulary_document(path, file.content_type, name, f"The file '{name}'"))
    return documents


@routes.on("DELETE", "/vocabularies")
def remove_vocabulary(call: Call) -> Response:
    call.workspace.vocabularies.remove(call.text("iri"))
    return Response(status_code=204)


@routes.on("POST", "/workspace/reloadPrefixes")
def reload_prefixes(call: Call) -> None:
    call.workspace.vocabularies.share_prefixes()


@routes.on("POST", "/workspace/updateGlobalVocabularyCache")
def update_vocabulary_cache(call: Call) -> Response:
    """An index follows its graph anyway. This spares the next question the wait."""
    if not (iri := call.settings().get("iri")):
        raise InvalidInputError('The body must name the vocabulary, as in {"iri": "http://xmlns.com/foaf/0.1/"}.')
    return Response(status_code=204, background=BackgroundTask(call.workspace.vocabularies.find, iri))
