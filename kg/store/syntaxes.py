"""The media types of RDF and of query results. In each table the default comes first."""

from collections.abc import Mapping

from pyoxigraph import QueryResultsFormat, RdfFormat

RESULT_FORMATS: Mapping[str, QueryResultsFormat] = {
    "application/sparql-results+json": QueryResultsFormat.JSON,
    "application/sparql-results+xml": QueryResultsFormat.XML,
    "text/csv": QueryResultsFormat.CSV,
    "text/tab-separated-values": QueryResultsFormat.TSV,
    "application/json": QueryResultsFormat.JSON,
    "application/xml": QueryResultsFormat.XML,
    "text/xml": QueryResultsFormat.XML,
}

RDF_FORMATS: Mapping[str, RdfFormat] = {
    "text/turtle": RdfFormat.TURTLE,
    "application/n-triples": RdfFormat.N_TRIPLES,
    "application/n-quads": RdfFormat.N_QUADS,
    "application/trig": RdfFormat.TRIG,
    "application/rdf+xml": RdfFormat.RDF_XML,
    "application/ld+json": RdfFormat.JSON_LD,
    "application/x-turtle": RdfFormat.TURTLE,
    "application/x-trig": RdfFormat.TRIG,
    "text/x-nquads": RdfFormat.N_QUADS,
    "text/plain": RdfFormat.N_TRIPLES,
    "application/json": RdfFormat.JSON_LD,
    "application/xml": RdfFormat.RDF_XML,
    "text/xml": RdfFormat.RDF_XML,
}

DATASET_FORMATS: Mapping[str, RdfFormat] = {
    media_type: syntax for media_type, syntax in RDF_FORMATS.items() if syntax.supports_datasets
}


def content_type(syntax: RdfFormat | QueryResultsFormat) -> str:
    media_type = syntax.media_type.partition(";")[0]
    return f"{media_type}; charset=utf-8" if media_type.startswith("text/") else media_type


def type_of_document(declared: str | None, file_name: str) -> str | None:
    """A key of RDF_FORMATS. Browsers and file servers declare vague types, so the name of a file may know better."""
    media_type = (declared or "").partition(";")[0].strip().lower()
    extension = file_name.lower().removesuffix(".gz").rpartition(".")[2]
    by_name = RdfFormat.RDF_XML if extension == "owl" else RdfFormat.from_extension(extension)
    if media_type in RDF_FORMATS and not (media_type == "text/plain" and by_name):
        return media_type
    return next((candidate for candidate, syntax in RDF_FORMATS.items() if syntax == by_name), None)
