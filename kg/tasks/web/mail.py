"""The task `SendEMail`."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from sericin.kg.datasets.tables import joined
from sericin.kg.frames.entities import Shape
from sericin.kg.model.errors import InvalidInputError, located
from sericin.kg.model.paths import Forward
from sericin.kg.model.tasks import Selection
from sericin.kg.plugins.context import PluginContext
from sericin.kg.plugins.parameters import Html, Named, Password
from sericin.kg.tasks.files.streams import files_of
from sericin.kg.tasks.products import Product, find_name, property_names
from sericin.kg.tasks.task import Run, TaskPlugin, custom_task

_ADDRESSES = 'separated by commas, such as `a@example.org, "King, Ada" <ada@example.org>`.'


@custom_task("SendEMail", "Send email", "Web")
class SendMail(TaskPlugin):
    """Sends one mail, or one for each input entity, through an SMTP server.

    All mails are checked before the first is sent. The connection is encrypted whenever the server offers that, and
    a password never leaves this machine unencrypted.
    """

    input_ports = 2
    has_output = False

    def __init__(
        self,
        context: PluginContext,
        *,
        host: Annotated[str, "The SMTP server."],
        port: Annotated[int, "Its port."] = 587,
        user: Annotated[str, "The user to log in as."] = "",
        password: Annotated[Password | None, "The password of that user."] = None,
        from_: Annotated[str, "The sender's address. By default, the user."] = "",
        receiver: Annotated[str, f"The receivers, {_ADDRESSES}"] = "",
        cc: Annotated[str, "Those who get a copy."] = "",
        bcc: Annotated[str, "Those who get a copy without being named."] = "",
        subject: Annotated[str, "The subject."] = "Dataset",
        message: Annotated[Html | None, "The text."] = None,
        is_html: Annotated[bool, "The text is HTML.", Named("withHTMLFormatting")] = False,
        with_attachment: Annotated[bool, "Attach the files of the last input, such as a dataset's file."] = False,
        ssl_connection: Annotated[bool, "Use TLS from the start, as is usual on port 465."] = False,
        read_parameters_from_input: Annotated[
            bool,
            "Send a mail for each entity of the first input, whose `from`, `receiver`, `cc`, `bcc`, `subject` and "
            "`message` replace the task's.",
        ] = False,
        delay: Annotated[int, "Milliseconds between two mails or tries.", Named("delayBetweenDeliveriesMS")] = 2,
        timeout: Annotated[int, "The most milliseconds to wait for the server. 0 is no limit."] = 10_000,
        nr_retries: Annotated[int, "How often to try a mail again after a passing failure."] = 2,
    ) -> None:
        from sericin.kg.tasks.web._smtp import Account

        if not 0 < port < 2**16:
            raise InvalidInputError("The parameter 'port' must be from 1 to 65535.")
        self._context = context
        self._account = Account(
            host=host.strip(),
            port=port,
            user=user.strip(),
            password=password or "",
            starts_with_tls=ssl_connection,
            timeout_seconds=timeout / 1000 if timeout > 0 else None,
            retries=max(nr_retries, 0),
            delay_seconds=max(delay, 0) / 1000,
        )
        self._fields = {"from": from_ or user, "receiver": receiver, "cc": cc, "bcc": bcc, "subject": subject}
        self._fields["message"] = message or ""
        self._is_html = is_html
        self._attaches = with_attachment
        self._reads_input = read_parameters_from_input

    def run(self, run: Run) -> None:
        from sericin.kg.tasks.web._smtp import Mail, Session, attachments

        inputs = [each.product for each in run.connected]
        if len(inputs) < self._reads_input + self._attaches:
            needed = [*["the mails"] * self._reads_input, *["the attachment"] * self._attaches]
            raise InvalidInputError(f"The task needs an input for {' and one for '.join(needed)}.")
        parts = attachments(files_of(inputs[-1], run.staging)) if self._attaches else []
        mails = []
        for place, fields in self._entities(inputs[0]) if self._reads_input else [("The mail", self._fields)]:
            with located(place):
                mails.append(Mail.checked(fields))
        run.unit = "mails"
        with Session(self._account, self._context) as session:
            for mail in mails:
                with located(f"Mail {run.count + 1:,} of {len(mails):,}"):
                    session.send(mail, self._is_html, parts)
                run.irreversible(f"Mail was sent through {self._account.host}.")
                run.count += 1
                run.progress(f"{run.count:,} of {len(mails):,} mails")

    def _entities(self, product: Product) -> Iterator[tuple[str, Mapping[str, str]]]:
        names = property_names(product.schema)
        given = [name for name in self._fields if find_name(name, names)]
        if names and not given:
            raise InvalidInputError(f"The input has none of {', '.join(self._fields)}, but {', '.join(names[:10])}.")
        for batch in product.read(Selection(), Shape(paths=tuple((Forward(name),) for name in given))):
            glues = ("\n" if name == "message" else ", " for name in given)
            for uri, *values in zip(batch.uris, *map(joined, batch.columns, glues, strict=True), strict=True):
                own = {name: value for name, value in zip(given, values, strict=True) if value}
                yield f"Entity <{uri}>", self._fields | own
