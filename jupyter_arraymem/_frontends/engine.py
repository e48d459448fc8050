"""Runs on an ipyparallel engine, and answers one request with JSON text."""

import json
from typing import Any

from IPython.core.getipython import get_ipython

from .._model.errors import InputError
from .._model.outcomes import KEYWORDS
from .._questions.inspector import Inspector
from .._questions.look import Look
from .._questions.targets import UnknownTargetError, resolve
from .._questions.tree import tree
from .._questions.why import why
from .._release.free import free
from .extension import inspector_for


def answer(text: str) -> str:
    request = json.loads(text)
    inspector = inspector_for(get_ipython())
    inspector.time_limit = request["time_limit"]
    try:
        return json.dumps(_answer(inspector, request))
    except InputError as error:
        return json.dumps({"error": str(error)})


def _answer(inspector: Inspector, request: dict[str, Any]) -> dict[str, Any]:
    if request["action"] == "snapshot":
        return {"result": inspector.snapshot().to_dict()}
    asked: list[str] = request["targets"]
    keywords = KEYWORDS if request["action"] == "free" else ()
    to_find = [target for target in asked if target not in keywords]
    unknown = (
        inspector.ask(lambda look: [t for t in to_find if not _has(look, t)]) if to_find else []
    )
    known = [target for target in asked if target not in unknown]
    if asked and not known:
        return {"result": None, "unknown": unknown}
    if request["action"] == "why":
        return {"result": why(inspector, known[0]).to_dict(), "unknown": unknown}
    if request["action"] == "tree":
        parts = tree(inspector, next(iter(known), None), request["by"], request["depth"])
        return {"result": parts.to_dict(), "unknown": unknown}
    options = {name: request.get(name, False) for name in ("dry_run", "force", "caches")}
    release = free(inspector, known, **options)
    return {"result": release.to_dict(), "unknown": unknown}


def _has(look: Look, target: str) -> bool:
    try:
        resolve(look, target)
    except UnknownTargetError:
        return False
    return True
