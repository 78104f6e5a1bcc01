"""Reading and writing users' files."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from symlik.errors import SymlikError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(content: bytes, source: str = "The input") -> str:
    from charset_normalizer import from_bytes

    # Mathematics looks like noise to the library's measure of mess, so our order decides among those that decode.
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=100.0)
    match = min(matches, key=lambda candidate: _ENCODINGS.index(candidate.encoding), default=None)
    if match is None:
        raise SymlikError(f"{source} is not text.", "Save it as UTF-8.", "not_text")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise SymlikError(f"Cannot read {path}: {error.strerror}.", "Check the path.", "unreadable_file") from error


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


def write_atomically(path: Path, content: str | bytes, inputs: Iterable[Path] = ()) -> None:
    """Replace `path` whole or not at all, and never if it is one of the `inputs`."""
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise SymlikError(f"{path} is also an input.", "Choose another name for the output.", "output_is_input")
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        os.replace(draft, target)
    except OSError as error:
        remedy = "Check that the folder exists and that no program holds the file open."
        raise SymlikError(f"Cannot write {path}: {error.strerror}.", remedy, "unwritable_file") from error
    finally:
        if draft.exists():
            draft.unlink()
