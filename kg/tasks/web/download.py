"""The task `downloadFile`."""

import mimetypes
import re
from email.message import Message
from typing import Annotated

from sericin.kg.guards.fetching import Answer
from sericin.kg.model.errors import InvalidInputError
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Multiline
from sericin.kg.tasks.files.streams import File, Files
from sericin.kg.tasks.products import Product
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task
from sericin.kg.tasks.web import requests

_RETRIES = 2


@custom_task("downloadFile", "Download file", "Web")
class DownloadFile(TaskPlugin):
    """Gives the file at an address, under the name that the server suggests or the address ends in."""

    input_ports = 0
    reads_outside = True

    def __init__(
        self,
        context: PluginContext,
        *,
        url: Annotated[str, "The address."] = "",
        accept: requests.Accept = "",
        request_timeout: requests.RequestTimeout = 10_000,
        connection_timeout: requests.ConnectionTimeout = 5000,
        read_timeout: requests.ReadTimeout = 10_000,
        http_headers: requests.Headers = Multiline(""),
        authorization_header: requests.AuthorizationHeader = "",
        authorization_header_value: requests.AuthorizationValue = None,
    ) -> None:
        self._context = context
        self._url = url.strip()
        secret = (authorization_header or "Authorization", authorization_header_value)
        self._headers = requests.header_fields(http_headers, secret)
        self._open_headers = requests.header_fields("", ("Accept", accept))
        self._manners = requests.manners((request_timeout, connection_timeout, read_timeout), _RETRIES)

    def run(self, run: Run) -> Product:
        if not self._url:
            raise InvalidInputError("Set the parameter 'url'.")
        path = run.staging.new_file()
        with requests.fetcher(self._context, run, self._manners, self._url, self._headers) as fetcher:
            name, media_type = fetcher.fetch(self._url, _name_and_type, headers=self._open_headers, into=path)
        run.count, run.unit = 1, "files"
        return Files(self._context, [File(name, path, media_type)])


def _name_and_type(answer: Answer) -> tuple[str, str]:
    response, fields = answer.response, Message()
    fields["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip()
    name = re.split(r"[/\\]", fields.get_filename() or response.url.path)[-1]
    name = re.sub(r"[\x00-\x1f]", "", name).strip(". ").encode(errors="ignore")[-200:].decode(errors="ignore")
    extension = "" if "." in name else mimetypes.guess_extension(media_type) or ""
    return (name or "download") + extension, media_type
