"""`offhook compile`, and its search for entries that would be confused."""

import os
import random
import sys
from itertools import combinations
from pathlib import Path

import pytest
from jiwer import process_characters

from offhook.blob import GRAMMAR, LIST, Blob
from offhook_tools.cli.main import main
from offhook_tools.vocabulary.lists.confusions import Confusions
from offhook_tools.vocabulary.lists.entry import Entry

NAMES = "# Staff\nJon Reed\nJohn Reid | value=2\nDoctor Zbrowskyj\nJoan Reed\nJon Reed\n"
JSGF = "#JSGF V1.0;\ngrammar call;\npublic <call> = call\n  (smith | Zbrowskyj);\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("names.txt").write_text(NAMES)
    Path("call.jsgf").write_text(JSGF)

    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["offhook", "compile", *arguments.split()])
        with pytest.raises(SystemExit) as exited:
            main()
        return exited.value.code, capsys.readouterr().out

    return run


def test_the_summary_tells_what_was_decided(run):
    status, out = run("names.txt -o out")
    assert status == 0 and Blob(Path("out").read_bytes()).kind == LIST
    for part in (
        "out: 4 entries (1 with a value)",
        "Guessed how to say 1 word; --guesses lists them.",
        "Comment lines left out: 1.",
        "the same text and value: line 6.",
        "  Jon Reed (line 2) / John Reid (line 3)\n",
        "  Jon Reed (line 2) / Joan Reed (line 5): AA or OW\n",
    ):
        assert part in out


@pytest.mark.parametrize("source", ["names.txt", "call.jsgf"])
def test_guesses_are_listed_by_line_and_strict_refuses_them(run, source):
    status, out = run(f"{source} -o out --strict")
    assert status.startswith(f"offhook: {source}:4: 'zbrowskyj'") and not Path("out").exists()
    assert f"{source}:4: zbrowskyj /" in out
    assert out in run(f"{source} -o out --guesses")[1]


def test_strict_accepts_overrides(run):
    Path("names.txt").write_text("Doctor Zbrowskyj | say=Doctor /Z B R AW1 S K IY0/\n")
    assert run("names.txt -o out --strict")[0] == 0


@pytest.mark.parametrize("source", ["call.jsgf", "digits:4-6"])
def test_grammars_are_compiled_too(run, source):
    assert run(f"{source} -o out")[0] == 0
    assert Blob(Path("out").read_bytes()).kind == GRAMMAR


def test_column_options_are_used_and_shown(run):
    Path("a.csv").write_text("Who,Also,Calls,How,Line\nAnn,Bob,3,Anna,7\n")
    options = "--say who --alias also --weight calls --pronunciation how --value line"
    _, out = run(f"a.csv -o out {options}")
    assert "Header on line 1; say: 'Who'; value: 'Line'; weight: 'Calls'; aliases: 'Also'" in out


def test_only_a_compiled_vocabulary_is_ever_replaced(run, model):
    Path("link").symlink_to("names.txt")
    Path("model").write_bytes(model.board_file)
    os.mkfifo("pipe")
    for out in ("names.txt", "link", "call.jsgf", "model", "pipe", "."):
        assert "so it is kept" in run(f"names.txt -o {out}")[0]
    assert Path("names.txt").read_text() == NAMES


def test_a_failure_leaves_the_old_output_and_nothing_else(run):
    run("names.txt -o out")
    packed = Path("out").read_bytes()
    Path("out").chmod(0o600)
    assert run("names.txt -o out")[0] == 0 and Path("out").stat().st_mode & 0o777 == 0o600
    assert "already compiled" in run("out -o out")[0]
    assert "missing/out: No such file" in run("names.txt -o missing/out")[0]
    Path("names.txt").write_text("Ann\n-\n")
    assert run("names.txt -o out")[0] == "offhook: names.txt:2: '-' cannot be spoken"
    assert Path("out").read_bytes() == packed
    assert sorted(os.listdir()) == ["call.jsgf", "names.txt", "out"]


def test_the_close_pairs_are_those_that_comparing_all_finds(model):
    def distance(one, other):
        edits = process_characters(*("".join("abcd"[unit] for unit in f) for f in (one, other)))
        return edits.substitutions + edits.deletions + edits.insertions

    rng = random.Random(0)
    forms = sorted({bytes(rng.choices(range(4), k=rng.randint(1, 4))) for _ in range(70)})
    confusions = Confusions([Entry("", ((form,),)) for form in forms], model)
    found = confusions.closest(10_000)
    pairs = combinations(range(len(forms)), 2)
    assert {one.entries for one in found} == {
        (a, b) for a, b in pairs if distance(forms[a], forms[b]) == 1
    }
    assert confusions.closest(3) == sorted(found)[:3]
