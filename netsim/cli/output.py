"""Results go to standard output; everything else to standard error."""

import json
from typing import Any


def show(renderable: Any, stderr: bool = False) -> None:
    from rich.console import Console

    Console(stderr=stderr, highlight=False, markup=False, emoji=False).print(renderable)


def say(words: object, style: str = "", stderr: bool = False) -> None:
    """Print text unwrapped, so that paths and commands can be copied."""
    from rich.console import Console

    from netsim.terminal import plain_text

    Console(stderr=stderr, highlight=False).print(plain_text(words, style), soft_wrap=True)


def show_json(data: object) -> None:
    print(json.dumps(data, indent=2, default=str))
