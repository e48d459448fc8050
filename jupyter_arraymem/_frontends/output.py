"""Prints for the user."""

import json
import sys


def say(text: str) -> None:
    """Print, also to a terminal that cannot show every character."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))


def say_json(document: object) -> None:
    print(json.dumps(document))
