"""The tasks that call REST services."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched
from typing import Annotated, Literal

import polars as pl

from sericin.kg.datasets.dataset import Staging
from sericin.kg.guards.credential_patterns import in_urls, masked
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Keywords, Multiline
from sericin.kg.tasks.columns import numbered, spooled, text_table
from sericin.kg.tasks.files.making import JSON, concatenate, json_fault
from sericin.kg.tasks.files.streams import File, Files, is_zip
from sericin.kg.tasks.products import Change, Product, Target, flat_schema
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task
from sericin.kg.tasks.web import requests
from sericin.kg.tasks.web.exchange import Exchange, Paging, PagingMethod, Response

_Url = Annotated[str, "The address. Only its server gets the headers and the secret."]
_Method = Annotated[Literal["GET", "POST", "PUT", "PATCH", "DELETE"], "The method."]
_ContentType = Annotated[str, "The media type of the content."]
_Content = Annotated[str, "What is sent, with any method but GET."]
_ReadsInput = Annotated[bool, "Send a request for each input entity, whose `url` and `content` replace the task's."]
_FileParameter = Annotated[str, "Send the content as a file in a multipart form, under this name."]

_RESULT = "http://silkframework.org/vocab/taskSpec/RestTaskResult/"
_EXTENSIONS = {"json": ".json", "csv": ".csv", "multiCsv": ".csv", "xml": ".xml"}
_RESPONSES_IN_BATCH = 100


@custom_task("eccencaRestOperator", "REST requests", "Web")
class RestRequests(TaskPlugin):
    """Sends HTTP requests, and gives an entity with the property `result` for each answer.

    Several answers become one JSON array if `accept` starts with application/json. As files, several answers go to a
    JSON dataset as one array, or to any dataset with a .zip file as its entries.
    """

    reads_outside = True

    def __init__(
        self,
        context: PluginContext,
        *,
        url: _Url = "",
        method: _Method = "GET",
        accept: requests.Accept = "",
        request_timeout: requests.RequestTimeout = 10_000,
        connection_timeout: requests.ConnectionTimeout = 5000,
        read_timeout: requests.ReadTimeout = 10_000,
        content_type: _ContentType = "",
        content: _Content = "",
        http_headers: requests.Headers = Multiline(""),
        read_parameters_from_input: _ReadsInput = False,
        multipart_file_parameter: _FileParameter = "",
        authorization_header: requests.AuthorizationHeader = "",
        authorization_header_value: requests.AuthorizationValue = None,
        delay_between_requests: Annotated[int, "Milliseconds to wait between two requests."] = 0,
        retries_per_request: Annotated[int, "How often to repeat a request after a passing failure."] = 3,
        abort_on_request_fail: Annotated[bool, "Fail with the first request that fails, rather than warn."] = True,
        limit: Annotated[int, "The most input entities to send a request for. 0 is no limit."] = 0,
        offset: Annotated[int, "How many input entities to skip."] = 0,
        max_failed_requests: Annotated[int, "Otherwise, fail once more requests than this have. 0 is no limit."] = 0,
        paging_method: Annotated[
            PagingMethod,
            "Whether a JSON answer names the next page by its address, or by an identifier.",
            Keywords({"nextPageFullUrl": "url", "nextPageIdentifier": "identifier|id$|param"}),
        ] = "none",
        next_page_json_path: Annotated[str, "Where it does, such as `paging/next`."] = "",
        next_page_id_query_parameter: Annotated[str, "The query parameter that takes the identifier."] = "",
        output_result_as_file: Annotated[bool, "Give the answers as files."] = False,
        url_property: Annotated[str, "Adds the request's address to a JSON object, under this key."] = "",
    ) -> None:
        if paging_method != "none" and not next_page_json_path.strip():
            raise InvalidInputError("Paging needs a 'nextPageJsonPath'.")
        if paging_method == "nextPageIdentifier" and not next_page_id_query_parameter.strip():
            raise InvalidInputError("Paging by identifier needs a 'nextPageIdQueryParameter'.")
        self._context = context
        self._is_several = read_parameters_from_input or paging_method != "none"
        self._as_files = output_result_as_file
        self._merges = self._is_several and accept.strip().startswith(JSON) and not output_result_as_file
        self._url_key = url_property.strip()
        secret = (authorization_header or "Authorization", authorization_header_value)
        self._exchange = Exchange(
            context=context,
            url=url.strip(),
            content=content,
            method=method,
            open_headers=requests.header_fields("", ("Accept", accept), ("Content-Type", content_type)),
            headers=requests.header_fields(http_headers, secret),
            manners=requests.manners((request_timeout, connection_timeout, read_timeout), retries_per_request),
            reads_input=read_parameters_from_input,
            file_parameter=multipart_file_parameter.strip(),
            paging=Paging(paging_method, next_page_json_path, next_page_id_query_parameter.strip()),
            wants_json=self._merges,
            delay_seconds=max(delay_between_requests, 0) / 1000,
            tolerated_failures=0 if abort_on_request_fail else max(max_failed_requests, 0) or math.inf,
            offset=max(offset, 0),
            limit=max(limit, 0),
        )

    def run(self, run: Run) -> Product:
        exchange, context = self._exchange, self._context
        if self._as_files:
            is_for_json = re.search(r"(?i)\.json(\.(gz|bz2|xz|zst))?$", run.output_parameters.get("file", ""))
            return self._files(replace(exchange, wants_json=bool(is_for_json)).responses(run), run.staging)
        texts = (self._with_url(each.text, each.url) for each in exchange.responses(run))
        if self._merges:
            array = "[" + ",".join(text for text in texts if not json_fault(text)) + "]"
            return text_table(context, ["result"], [[array]])
        frames = (pl.DataFrame({"result": part}) for part in batched(texts, _RESPONSES_IN_BATCH, strict=False))
        return spooled(context, run, flat_schema(["result"]), numbered(context, frames))

    def _files(self, responses: Iterable[Response], staging: Staging) -> Product:
        files = []
        for number, response in enumerate((each for each in responses if each.status != 204), 1):
            media_type = response.content_type.partition(";")[0].strip()
            is_json = "json" in media_type or (self._url_key and not json_fault(response.content))
            content = self._with_url(response.text, response.url).encode() if is_json else response.content
            files.append(File(f"responseBody{number:010}", staging.new_file(), media_type))
            files[-1].path.write_bytes(content)
        return _Answers(self._context, files, self._is_several, skips_other_than_json=self._exchange.method != "GET")

    def _with_url(self, text: str, url: str) -> str:
        """The text is not parsed and written again, which could change its numbers."""
        if not (self._url_key and text.lstrip().startswith("{")) or json_fault(text):
            return text
        start = text.rstrip().removesuffix("}").rstrip()
        return f"{start}{'' if start.endswith('{') else ','}{json.dumps({self._url_key: _without_secrets(url)})[1:]}"


def _without_secrets(url: str) -> str:
    return masked(url, list(in_urls(url)))


class _Answers(Files):
    def __init__(
        self, context: PluginContext, files: Sequence[File], is_several: bool, *, skips_other_than_json: bool
    ) -> None:
        super().__init__(context, files)
        self._is_several = is_several
        self._skips = skips_other_than_json

    def write_to(self, target: Target, staging: Staging) -> Sequence[Change]:
        extension = _EXTENSIONS.get(target.task.type, "")
        files = [replace(each, name=each.name + extension) for each in self.files]
        if not is_zip(target.task.parameters.get("file", "")):
            if target.task.type == "json" and files:
                merged = File("responses.json", staging.new_file())
                concatenate(merged.path, self._json_texts(), ("[", ",", "]") if self._is_several else ("", "", ""))
                files = [merged] if merged.path.stat().st_size else []
            elif self._is_several and files:
                raise InvalidInputError("Several answers go to a JSON dataset, or to one whose file ends in .zip.")
        return Files(self.context, files).write_to(target, staging)

    def _json_texts(self) -> Iterator[pl.Series]:
        for file in self.files:
            content = file.path.read_bytes().removeprefix(b"\xef\xbb\xbf")
            if not (fault := json_fault(content)):
                yield pl.Series([content.decode(errors="replace")])
            elif not self._skips:
                raise InvalidInputError(f"The answer {file.name} is not JSON. {fault}.")


@custom_task("RestOperator", "REST request", "Web")
class RestRequest(TaskPlugin):
    """The older REST task, without paging or retries. It gives an entity for each answer.

    The properties are `responseBody`, `url`, `responseCode` and `contentType`, in the namespace
    `http://silkframework.org/vocab/taskSpec/RestTaskResult/`.
    """

    reads_outside = True

    def __init__(
        self,
        context: PluginContext,
        *,
        url: _Url = "",
        method: _Method = "GET",
        accept: requests.Accept = "",
        request_timeout: requests.RequestTimeout = 10_000,
        connection_timeout: requests.ConnectionTimeout = 5000,
        read_timeout: requests.ReadTimeout = 10_000,
        content_type: _ContentType = "",
        content: _Content = "",
        http_headers: requests.Headers = Multiline(""),
        read_parameters_from_input: _ReadsInput = False,
        multipart_file_parameter: _FileParameter = "",
        authorization_header: requests.AuthorizationHeader = "",
        authorization_header_value: requests.AuthorizationValue = None,
        accept_any_ssl_certificate: Annotated[bool, "Do not check who the server is, which is unsafe."] = False,
    ) -> None:
        timeouts = (request_timeout, connection_timeout, read_timeout)
        secret = (authorization_header or "Authorization", authorization_header_value)
        self._exchange = Exchange(
            context=context,
            url=url.strip(),
            content=content,
            method=method,
            open_headers=requests.header_fields("", ("Accept", accept), ("Content-Type", content_type)),
            headers=requests.header_fields(http_headers, secret),
            manners=requests.manners(timeouts, checks_certificates=not accept_any_ssl_certificate),
            reads_input=read_parameters_from_input,
            file_parameter=multipart_file_parameter.strip(),
        )

    def run(self, run: Run) -> Product:
        names = [_RESULT + name for name in ("responseBody", "url", "responseCode", "contentType")]
        responses = self._exchange.responses(run)
        rows = [[each.text, _without_secrets(each.url), str(each.status), each.content_type] for each in responses]
        return text_table(self._exchange.context, names, rows)
