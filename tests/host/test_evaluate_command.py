"""`offhook evaluate` and `offhook report`, on the demo's synthetic clips."""

import base64
import json
import re
import sys
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile

from offhook_tools import Recognizer
from offhook_tools.audio import read_audio
from offhook_tools.cli.main import main
from offhook_tools.manifest import read_manifest
from offhook_tools.resources import EXAMPLES
from offhook_tools.training.corpus import load_recordings
from offhook_tools.vocabulary import load_vocabulary

DEMO = EXAMPLES / "demo"
NAMES = ("--list", DEMO / "names.txt")
MARKUP = "[bold]:smile: <script>alert(1)</script>\x1b[2J"


@pytest.fixture
def offhook(monkeypatch, capsys):
    """Gives what a command printed, or the line that it failed with."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["offhook", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or capsys.readouterr().out

    return run


def write_manifest(path, *lines):
    rows = [{"audio_filepath": str(DEMO / audio), **fields} for audio, fields in lines]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def mixed(tmp_path):
    """One right, one that must be wrong, and one that is not in the list."""
    return write_manifest(
        tmp_path / "a<b>.jsonl",
        ("maria-garcia.wav", {"text": "MARIA GARCIA."}),
        ("maria-garcia.wav", {"text": "David Thompson"}),
        ("umbrella.wav", {"text": MARKUP}),
    )


def test_it_counts_what_recognize_answers(offhook, model):
    recognizer, clips = Recognizer(NAMES[1], model=model), read_manifest(DEMO / "names.jsonl")
    answers = [(clip.text, recognizer.recognize(clip.audio_filepath)) for clip in clips]
    right = [result for text, result in answers if result.alternatives[0].text == text]
    found = json.loads(offhook("evaluate", *NAMES, DEMO / "names.jsonl", "--json"))
    assert found["first_choice_error"]["count"] == len(clips) - len(right)
    assert found["acceptance"]["right_kept"]["count"] == sum(r.status == "match" for r in right)
    assert found["inclusion_error"]["500"]["count"] == 0
    assert set(found["rules"]) == {"fixed", "linear", "histogram", "learned"}


def test_a_compiled_list_fillers_and_the_threshold_leave_the_error_alone(
    offhook, model, mixed, tmp_path
):
    packed = tmp_path / "names.bin"
    packed.write_bytes(load_vocabulary(model, NAMES[1]).blob.data)
    for options in (("--list", packed), (*NAMES, "--fillers"), (*NAMES, "--threshold", 1)):
        found = json.loads(offhook("evaluate", *options, mixed, "--json"))
        assert (found["first_choice_error"]["count"], found["out_of_list"]) == (1, [MARKUP])
        assert found["confusions"] == [
            {"said": "David Thompson", "heard": "Maria Garcia", "count": 1}
        ]


def test_odd_and_even_lines(offhook, mixed):
    odd, even = (
        json.loads(offhook("evaluate", *NAMES, mixed, "--json", "--lines", lines))
        for lines in ("odd", "even")
    )
    assert (odd["clips"], odd["first_choice_error"]["count"]) == (2, 0)
    assert (even["clips"], even["first_choice_error"]["count"]) == (1, 1)


def test_the_terminal_gets_text_and_is_told_what_was_done(offhook, mixed):
    printed = offhook("evaluate", *NAMES, mixed, "--tempo", 1.1)
    assert "1 of 3 clips have a text that is not in the list" in printed
    assert "1.1 x tempo" in printed
    assert "[bold]:smile: <script>" in printed and "\x1b" not in printed


def test_clips_with_no_text_are_counted_apart(offhook, tmp_path):
    lines = [("umbrella.wav", fields) for fields in ({}, {"text": " "}, {"text": "umbrella"})]
    printed = offhook("evaluate", *NAMES, write_manifest(tmp_path / "m.jsonl", *lines))
    assert '1 of 3 clips have a text that is not in the list ("umbrella").' in printed
    assert "2 of 3 clips have no text." in printed


def test_a_manifest_chooses_each_clips_channel(offhook, tmp_path):
    texts, path = ("Maria Garcia", "David Thompson"), tmp_path / "call.wav"
    sides = [read_audio(DEMO / f"{name}.wav") for name in ("maria-garcia", "david-thompson")]
    sides = [np.pad(side, (0, max(map(len, sides)) - len(side))) for side in sides]
    soundfile.write(path, np.stack(sides, axis=1), 8000)
    lines = [(path, {"text": text, "channel": at}) for at, text in enumerate(texts, 1)]
    manifest = write_manifest(tmp_path / "m.jsonl", *lines)
    errors = json.loads(offhook("evaluate", *NAMES, manifest, "--json"))["first_choice_error"]
    assert (errors["count"], errors["total"]) == (0, 2)
    assert np.array_equal([one.samples for one in load_recordings(read_manifest(manifest))], sides)
    for fields, cause in (
        ({}, '"channel" in a manifest'),
        ({"channel": 0}, "m.jsonl:1: channel: "),
        ({"channel": 3}, "no channel 3: it has 2"),
    ):
        assert cause in offhook("evaluate", *NAMES, write_manifest(manifest, (path, fields)))


def test_a_grammar(offhook, tmp_path):
    manifest = write_manifest(
        tmp_path / "m.jsonl",
        ("yes.wav", {"text": "yes", "slots": {"answer": "yes"}}),
        ("yes.wav", {"text": "no thanks ♪", "slots": {"answer": "no"}}),
        ("umbrella.wav", {}),
    )
    grammar = tmp_path / "g.jsgf"
    grammar.write_text("#JSGF V1.0;\ngrammar g;\npublic <a> = (yes | no) {answer};\n")
    found = json.loads(offhook("evaluate", "--grammar", grammar, manifest, "--json"))
    errors = found["errors"]
    assert (errors["substitutions"], errors["deletions"], errors["insertions"]) == (1, 2, 0)
    assert (errors["slot_error"]["count"], found["out_of_grammar"]) == (1, 1)
    assert found["by_n"]["oracle"]["1"] == errors["word_error"]


def test_bad_input_gets_one_line(offhook, mixed, tmp_path):
    missing = write_manifest(tmp_path / "m.jsonl", ("gone.wav", {"text": "a"}))
    not_audio = write_manifest(tmp_path / "n.jsonl", ("names.txt", {"text": "a"}))
    for arguments, cause in (
        (("evaluate", *NAMES, missing), "gone.wav: no such file"),
        (("evaluate", *NAMES, not_audio), "names.txt: "),
        (("evaluate", *NAMES, missing, "--lines", "even"), "no even lines"),
        (("evaluate", *NAMES, mixed, "--tempo", "nan"), "--tempo must be"),
        (("evaluate", mixed), "either a list"),
        (("report", *NAMES, mixed, "-o", mixed), "must end in .html"),
        (("report", *NAMES, mixed, "-o", tmp_path / "no" / "r.html"), "no folder"),
        (("report", *NAMES, mixed, "--noise", mixed), "no clip has the kind"),
    ):
        message = offhook(*arguments)
        assert message.startswith("offhook: ") and cause in message and "\n" not in message


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.plots = set(), "", []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            kind, _, data = dict(attributes)["src"].partition(",")
            assert kind == "data:image/svg+xml;base64"
            assert ElementTree.fromstring(base64.b64decode(data)).tag.endswith("svg")
            self.plots.append(dict(attributes)["alt"])

    def handle_data(self, data):
        self.text += data


def test_a_lists_report_is_self_contained_and_its_text_stays_text(offhook, mixed, tmp_path):
    assert offhook("report", *NAMES, mixed, "-o", tmp_path / "r.html") == ""
    page = Page(tmp_path / "r.html")
    assert page.plots == [
        "Inclusion error against list length",
        "Rank against frames",
        "Effort by rule",
        "Clean against noisy",
        "False accepts against false rejects",
    ]
    assert MARKUP in page.text and "a<b>.jsonl" in page.text and "Worst confusions" in page.text
    assert page.tags.isdisjoint({"script", "link", "b", "a"})


def test_the_report_opens_with_what_to_mend_and_its_pronunciation_mends_it(offhook, tmp_path):
    names, page = tmp_path / "names.txt", tmp_path / "r.html"
    names.write_text("Brolly\nHenderson\nAnn\n")
    clips = ("umbrella.wav", {"text": "Brolly"}), ("henderson.wav", {"text": "Henderson"})
    manifest = write_manifest(tmp_path / "m.jsonl", *clips)
    assert offhook("report", "--list", names, manifest, "-o", page) == ""
    text, (address,) = Page(page).text, re.findall(r'<audio[^>]* src="(.*?)#', page.read_text())
    assert text.index("Asked again") < text.index("Brolly: 1 of 1") < text.index("Inclusion error")
    assert (tmp_path / unquote(address)).samefile(DEMO / "umbrella.wav")
    names.write_text(f"Brolly | {re.search(r'alias=/.*?/', text)[0]}\nHenderson\nAnn\n")
    found = json.loads(offhook("evaluate", "--list", names, manifest, "--json"))
    assert found["outcomes"]["right"]["count"] == 2


def test_a_place_and_a_value(offhook, tmp_path):
    manifest = write_manifest(tmp_path / "m.jsonl", ("four-one-seven.wav", {"value": "417"}))
    found = json.loads(offhook("evaluate", "--grammar", "digits", manifest, "--json"))
    assert (found["errors"]["digit_error"]["total"], found["outcomes"]["right"]["count"]) == (3, 1)
    printed = offhook("evaluate", "--grammar", "digits", manifest, "--place", "talker-10")
    assert "in the place talker-10" in printed and "these clips, backwards" in printed


def test_a_grammars_report(offhook, tmp_path):
    assert (
        offhook("report", "--grammar", "digits", DEMO / "digits.jsonl", "-o", tmp_path / "r.html")
        == ""
    )
    assert Page(tmp_path / "r.html").plots[:3] == [
        "Word error against N",
        "Slow, average and fast thirds",
        "Clean against noisy and faster",
    ]


def test_a_report_with_no_listed_clip_says_so(offhook, tmp_path):
    assert offhook("report", *NAMES, DEMO / "unlisted.jsonl", "-o", tmp_path / "r.html") == ""
    page = Page(tmp_path / "r.html")
    assert "out-of-list trials" in page.text and not page.plots


def test_a_report_in_which_nothing_was_heard(offhook, tmp_path):
    soundfile.write(tmp_path / "silent.wav", np.zeros(4000, np.int16), 8000)
    manifest = write_manifest(
        tmp_path / "m.jsonl", (tmp_path / "silent.wav", {"text": "Henderson"})
    )
    assert offhook("report", *NAMES, manifest, "-o", tmp_path / "r.html") == ""
    assert "First choice wrong100.0%" in Page(tmp_path / "r.html").text
