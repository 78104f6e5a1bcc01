"""Lines and whole scripts in many spellings, on regular and irregular models."""

import re
from pathlib import Path

import pytest

import symlik

VERDICTS = {"+": {"correct"}, "-": {"wrong"}, "?": {"undecided", "unreadable"}}


def text_of(name):
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


LINES = [
    (model, *line.split(" ", 1))
    for model, block in re.findall(r"(?ms)^\[(\w+)\]\n(.*?)(?=\n\n|\Z)", text_of("lines.txt"))
    for line in block.splitlines()
]
SCRIPTS = [block.split("\n", 1) for block in text_of("scripts.txt").split("\n=== ")[1:]]


@pytest.mark.parametrize(("model", "label", "text"), LINES)
def test_line(models, model, label, text):
    (mark,) = symlik.check(models[model], text).lines
    assert mark.verdict in VERDICTS[label[0]], f"{mark.reading}: {mark.message}"
    assert mark.mistake == label[1:] or not label[1:]


@pytest.mark.parametrize(("heading", "text"), SCRIPTS, ids=range(len(SCRIPTS)))
def test_script(models, heading, text):
    model, wrong, carried = heading.split("|")
    expected = {int(line): "wrong" for line in wrong.split()} | {int(line): "carried" for line in carried.split()}
    report = symlik.check(models[model.strip()], text)
    assert report.lines
    assert {mark.number: mark.verdict for mark in report.lines if mark.verdict != "correct"} == expected
