"""The named families. The catalogue holds densities only: every answer is derived."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from symlik.model.model import Model


@cache
def entries() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def key_of(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.strip().lower())


@cache
def family(key: str) -> Model:
    return Model.from_dict(entries()[key])


def families() -> dict[str, Model]:
    return {key: family(key) for key in entries()}
