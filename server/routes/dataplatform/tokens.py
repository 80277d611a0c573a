"""The OAuth 2.0 token endpoint, where the clients expect Keycloak's."""

from typing import Literal, TypedDict
from urllib.parse import parse_qsl, unquote_plus

from pydantic import BaseModel
from starlette.responses import JSONResponse, Response

from sericin.server.access import ACCESS_TOKEN_SECONDS, TOKEN_PATH, Credentials, basic_credentials
from sericin.server.bodies import FORM, whole_body
from sericin.server.calls import Call, Routes
from sericin.server.errors import Problem

routes = Routes()
MAX_BODY_BYTES = 1 << 20  # it is read before the caller is known
_SECRET_FIELDS = {"client_credentials": "client_secret", "password": "password"}
_NOT_CACHED = {"Cache-Control": "no-store"}


class TokenForm(BaseModel):
    grant_type: Literal["client_credentials", "password"]
    client_secret: str = ""
    password: str = ""


class AccessToken(TypedDict):
    access_token: str
    token_type: Literal["Bearer"]
    expires_in: int


@routes.on("POST", TOKEN_PATH, takes={FORM: TokenForm}, streams=True)
async def issue_token(call: Call) -> AccessToken | Response:
    """Trades the admin token for an access token that expires.

    The admin token is the client's secret or the user's password. Realm, client id and user name can be any.
    """
    credentials: Credentials = call.request.app.state.credentials
    form = dict(parse_qsl((await whole_body(call.request, MAX_BODY_BYTES)).decode(errors="replace")))
    if (field := _SECRET_FIELDS.get(form.get("grant_type", ""))) is None:
        return _refusal(
            400, "unsupported_grant_type", f"Send a form whose grant_type is {' or '.join(_SECRET_FIELDS)}."
        )
    # RFC 6749 has clients encode a secret before it goes into the header, and many do not.
    in_header = basic_credentials(call.request)[1] if field == "client_secret" else ""
    if not any(map(credentials.accept, (form.get(field, ""), in_header, unquote_plus(in_header)))):
        status, code = (400, "invalid_grant") if field == "password" else (401, "invalid_client")
        return _refusal(status, code, f"The {field} must be the admin token (OAUTH_{field.upper()} for cmemc).")
    token = AccessToken(access_token=credentials.access_token(), token_type="Bearer", expires_in=ACCESS_TOKEN_SECONDS)
    return JSONResponse(token, headers=_NOT_CACHED)


def _refusal(status: int, code: str, detail: str) -> Response:
    """In Sericin's fields, which cmemc prints, and in OAuth's."""
    problem = Problem(type="about:blank", title="No token", detail=detail, status=status)
    return JSONResponse({**problem, "error": code, "error_description": detail}, status, _NOT_CACHED)
