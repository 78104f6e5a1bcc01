import tomllib
from pathlib import Path

import pytest

import symlik


@pytest.fixture(scope="session")
def models():
    tables = tomllib.loads(Path(__file__).with_name("models.toml").read_text(encoding="utf-8"))
    return {name: symlik.Model.from_dict(table) for name, table in tables.items()}
