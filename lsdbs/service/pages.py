"""Serves the web page and the API's documentation. Neither loads anything from elsewhere."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse

from lsdbs.analyses.msa.output.page import TEMPLATE
from lsdbs.analyses.search.output import view

_PAGE = Path(__file__).with_name("page")


def add_pages(app: FastAPI) -> None:
    headers = {"Content-Security-Policy": _policy()}

    def add(route: str, media_type: str, text: str) -> None:
        register = app.api_route(route, methods=["GET", "HEAD"], include_in_schema=False)
        register(lambda: Response(text, headers=headers, media_type=media_type))

    def own(*names: str) -> str:
        return "\n".join((_PAGE / name).read_text(encoding="utf-8") for name in names)

    add("/", "text/html", own("index.html"))
    add("/app.js", "text/javascript", own("jobs.js", "form.js", "app.js"))
    add("/app.css", "text/css", own("app.css"))
    add("/hits.js", "text/javascript", view.script())
    add("/hits.css", "text/css", view.style())

    @app.api_route("/docs", methods=["GET", "HEAD"], include_in_schema=False)
    def docs() -> HTMLResponse:
        return HTMLResponse("\n".join(_docs(app.openapi())), headers=headers)


def _policy() -> str:
    """Returns the Content-Security-Policy. It allows the script of a framed alignment page."""
    (script,) = re.findall("<script>(.*)</script>", TEMPLATE.read_text(encoding="utf-8"), re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        f"default-src 'self'; script-src 'self' 'sha256-{digest}';"
        " style-src 'self' 'unsafe-inline'; img-src data:;"
        " base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )


def _docs(schema: dict[str, Any]) -> Iterator[str]:
    """Yields the API's documentation as HTML, since FastAPI's viewers load from another site."""
    yield '<!doctype html><html lang="en"><meta charset="utf-8"><title>lsdbs API</title>'
    yield '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
    yield '<link rel="stylesheet" href="hits.css"><main><h1>lsdbs API</h1>'
    yield '<p>From its <a href="openapi.json">OpenAPI description</a>.'
    for route, methods in schema["paths"].items():
        for method, operation in methods.items():
            given = [
                each["name"] for each in operation.get("parameters", []) if each["in"] == "query"
            ]
            yield f"<h2>{method.upper()} {route}{''.join(f'?{name}=' for name in given)}</h2>"
            yield f"<p>{escape(operation['description'])}"
            parts = {"Takes": operation.get("requestBody", {}), **operation["responses"]}
            for label, part in parts.items():
                for name in re.findall(r"schemas/(\w+)", str(part)):
                    remark = escape(part.get("description", ""))
                    yield f'<br>{label}: <a href="#{name}">{name}</a>. {remark}'
    for name, model in schema["components"]["schemas"].items():
        yield f'<h2 id="{name}">{name}</h2><p>{escape(model.get("description", ""))}<table>'
        for field, facts in model["properties"].items():
            kinds = (each.get("type", "") for each in facts.get("anyOf", [facts]))
            kind = " or ".join(facts.get("enum") or kinds)
            default = f" Default: {json.dumps(facts['default'])}" if "default" in facts else ""
            cells = field, kind, facts.get("description", "") + default
            yield "<tr>" + "".join(f'<td class="text">{escape(cell)}' for cell in cells)
        yield "</table>"
