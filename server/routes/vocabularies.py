"""Installing, listing and searching vocabularies."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated
from uuid import uuid4

from pydantic import Field
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.responses import JSONResponse, Response

from sericin.kg.model.errors import InvalidInputError
from sericin.kg.model.names import check_namespace
from sericin.kg.semantics.vocabularies.index import Among, TermIndex
from sericin.kg.semantics.vocabularies.installing import Installation, vocabulary_document
from sericin.kg.semantics.vocabularies.model import Kind
from sericin.kg.semantics.vocabularies.searching import search, with_terms
from sericin.kg.store.patches import check_writable
from sericin.kg.store.uploads import Document
from sericin.server import term_json
from sericin.server.bodies import MULTIPART, gunzipped, multipart_form, pieces_of, request_body, save
from sericin.server.calls import JSON, Call, Routes
from sericin.server.term_json import FoundTerms, InstalledVocabulary
from sericin.server.uploads import UPLOAD

routes = Routes()
MAX_RESULTS = 1000

Language = Annotated[str, "The language of labels. By default, the first in Accept-Language."]
Chosen = Annotated[tuple[str, ...], "Only these vocabularies."]
Kinds = Annotated[tuple[Kind, ...], "Only these kinds of term."]


def language_of(call: Call, chosen: str) -> str:
    return chosen or call.request.headers.get("accept-language", "").split(",")[0].split(";")[0].strip()


def chosen_indexes(call: Call, chosen: Sequence[str]) -> list[TermIndex]:
    vocabularies = call.workspace.vocabularies
    return [vocabularies.index(iri) for iri in chosen] or vocabularies.indexes()


@routes.on("GET", "/vocabularies/search")
def search_terms(
    call: Call,
    *,
    q: Annotated[str, "A label or its start, words of a label, an IRI or a prefixed name."],
    vocabulary: Chosen = (),
    kind: Kinds = (),
    lang: Language = "",
    offset: Annotated[int, Field(ge=0, le=10 * MAX_RESULTS), "How many terms to skip."] = 0,
    limit: Annotated[int, Field(ge=0, le=MAX_RESULTS), "At most this many terms."] = 20,
) -> FoundTerms:
    """Finds terms by their labels in any language, forgiving accents and typos."""
    hits, language = (
        search(chosen_indexes(call, vocabulary), q, Among(kind), offset + limit + 1),
        language_of(call, lang),
    )
    results = [term_json.hit(hit, term, language) for hit, term in with_terms(hits[offset : offset + limit])]
    return FoundTerms(results=results, more=len(hits) > offset + limit)


@routes.on("GET", "/vocabularies")
def list_vocabularies(call: Call, *, lang: Language = "") -> list[InstalledVocabulary]:
    """Lists the installed vocabularies, and the graphs with an ontology header."""
    language = language_of(call, lang)
    return [term_json.vocabulary(each, language) for each in call.workspace.vocabularies.catalog().vocabularies]


@routes.on("PUT", "/vocabularies", status=201, also={200: {JSON: InstalledVocabulary}}, takes=UPLOAD, streams=True)
async def install_vocabulary(
    call: Call,
    *,
    iri: Annotated[str, "The name of its graph. By default, the one that it gives itself."] = "",
    url: Annotated[str, "Where to fetch it if there is no body. A new one is looked for at its IRI."] = "",
    prefix: Annotated[str, "The prefix for its terms, in place of its own."] = "",
) -> InstalledVocabulary | Response:
    """Installs a vocabulary, or replaces it and answers 200."""
    check_writable(iri or None)
    if prefix:
        check_namespace(prefix, "urn:")
    with call.workspace.sparql.scratch() as folder:
        documents = await _documents(call, folder)
        if not (documents or url or call.media_type) and iri.startswith(("http://", "https://")):
            # A file that is empty by mistake must not put the published version in place of an installed one.
            url = "" if await run_in_threadpool(call.workspace.vocabularies.find, iri) else iri
        if bool(documents) == bool(url):
            raise InvalidInputError("Send the vocabulary in the body, or give its address with '?url=', but not both.")
        wanted = Installation(iri=iri or None, documents=documents, url=url or None, prefix=prefix or None)
        vocabulary, is_new = await run_in_threadpool(call.workspace.vocabularies.install, wanted)
    installed = term_json.vocabulary(vocabulary, language_of(call, ""))
    return installed if is_new else JSONResponse(installed)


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


@routes.on("DELETE", "/vocabularies", status=204)
def remove_vocabulary(call: Call, *, iri: Annotated[str, "The name of its graph."]) -> None:
    """Removes a vocabulary with its graph."""
    call.workspace.vocabularies.remove(iri)


@routes.on("POST", "/workspace/reloadPrefixes")
def reload_prefixes(call: Call) -> None:
    """Gives every project the prefixes of all vocabularies. Its own stay as they are."""
    call.workspace.vocabularies.share_prefixes()


@routes.on("POST", "/workspace/updateGlobalVocabularyCache", status=204, form=True)
def update_vocabulary_cache(call: Call, *, iri: Annotated[str, "The vocabulary."]) -> Response:
    """Indexes a changed vocabulary now, in the background, which spares the next search the wait."""
    return Response(status_code=204, background=BackgroundTask(call.workspace.vocabularies.find, iri))
