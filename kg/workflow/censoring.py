"""Keeps secrets out of what is reported, recorded and logged of a run."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from sericin.kg.guards.credential_patterns import MASK, Span, in_parameter, is_secret_name, masked
from sericin.kg.model.reports import RuleError, RunReport

_SHORTEST_SECRET = 4  # masking each 'a' of a message would give the secret away, and ruin the message


def censor_of(credentials: Iterable[str], variables: Mapping[str, str]) -> Callable[[str], str]:
    """Masks the credentials, and those among the variables, wherever they stand in a text."""
    given = (text[span.start : span.end] for name, text in variables.items() for span in _secrets_in(name, text))
    secrets = sorted((each for each in (*credentials, *given) if len(each) >= _SHORTEST_SECRET), key=len, reverse=True)

    def censor(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, MASK)
        return text

    return censor


def censored_report(report: RunReport, censor: Callable[[str], str]) -> RunReport:
    """Its parameters are masked already."""

    def sample(error: RuleError) -> RuleError:
        values = [list(map(censor, each)) for each in error.values]
        return replace(error, entity=censor(error.entity), values=values, message=censor(error.message))

    return replace(
        report,
        error=censor(report.error),
        warnings=list(map(censor, report.warnings)),
        irreversible=list(map(censor, report.irreversible)),
        rules={name: replace(each, samples=list(map(sample, each.samples))) for name, each in report.rules.items()},
        steps=[censored_report(step, censor) for step in report.steps],
    )


def masked_variables(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: masked(text, _secrets_in(name, text)) for name, text in variables.items()}


def _secrets_in(name: str, text: str) -> list[Span]:
    return in_parameter(name, text, secret=is_secret_name(name))
