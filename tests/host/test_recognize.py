import json

import numpy as np
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from offhook_tools.errors import printable
from tests.support.demo_clips import FOLDER, NAMES, clip, json_lines, offhook, quiet

GOOD = FOLDER / "henderson.wav"
FIELDS = [
    "file",
    "status",
    "text",
    "value",
    "confidence",
    "sure",
    "choices",
    "alternatives",
    "slots",
]
EXPLAINED = {"frames", "phonemes", "shortlist", "vowel_rate", "before_picker", "answered_at"}


def test_json_has_the_documented_fields_and_no_match_is_no_failure():
    done = offhook("recognize", "--list", NAMES, "--json", GOOD, FOLDER / "umbrella.wav")
    match, no_match = json_lines(done.stdout)
    assert (done.returncode, done.stderr) == (0, "")
    assert list(match) == list(no_match) == FIELDS
    assert (match["file"], match["status"], match["text"]) == (str(GOOD), "match", "Henderson")
    assert match["alternatives"][0] == {key: match[key] for key in ("text", "value", "confidence")}
    assert (no_match["status"], no_match["text"]) == ("no-match", "")


def test_explain_from_standard_input():
    done = offhook(
        "recognize", "--list", NAMES, "--json", "--explain", "-", stdin=GOOD.read_bytes()
    )
    (result,) = json_lines(done.stdout)
    assert result.keys() - FIELDS == EXPLAINED
    assert "Henderson" in result["shortlist"] and 1 < result["vowel_rate"] < 10
    assert result["answered_at"] == round(len(clip("henderson")) / 8000, 3)


def test_bad_files_cost_a_line_each_and_the_rest_are_done(tmp_path):
    bad = {"empty.wav": b"", "header.wav": GOOD.read_bytes()[:44], "text.wav": b"hello there, you"}
    for name, content in bad.items():
        (tmp_path / name).write_bytes(content)
    done = offhook("recognize", "--list", NAMES, "--json", GOOD, *bad, "gone", GOOD, cwd=tmp_path)
    assert done.returncode == 1
    assert [result["text"] for result in json_lines(done.stdout)] == ["Henderson"] * 2
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == [*bad, "gone"]


def test_continuous_on_one_side_of_a_call(tmp_path):
    caller = np.concatenate([quiet(7), clip("henderson"), quiet(2), clip("reception")])
    prompt = np.resize(clip("patterson"), len(caller))
    soundfile.write(tmp_path / "call.flac", np.stack([prompt, caller], axis=1), 8000)
    options = ("--continuous", "--channel", 2, "--json")
    first, second = json_lines(
        offhook("recognize", "--list", NAMES, *options, tmp_path / "call.flac").stdout
    )
    assert (first["text"], second["text"]) == ("Henderson", "Reception")
    assert 7 < first["start"] < first["end"] < 8.2 and 10 < second["start"] < second["end"] < 11.4


def test_control_characters_never_reach_the_terminal(tmp_path):
    odd = tmp_path / "a\x1b[2J\n\x9b\udcff.wav"
    odd.write_bytes(GOOD.read_bytes())
    done = offhook("recognize", "--list", NAMES, "--explain", odd, tmp_path / "b\x1b]0;\x07")
    assert "a\\x1b[2J\\n\\x9b\\udcff.wav: Henderson" in done.stdout
    assert all(line.isprintable() for line in (done.stdout + done.stderr).split("\n"))
    assert done.stderr.count("\n") == 1


@settings(derandomize=True, database=None)
@given(st.text(st.characters(max_codepoint=0x2100)))
def test_any_text_prints_as_one_line(text):
    shown = printable(text)
    assert len(shown.splitlines()) <= 1 and not set(shown) & set("\x1b\x9b\r\b\u202e")
    assert json.loads(printable(json.dumps(text))) == text


def test_the_demo_gets_its_clips_right(tmp_path):
    done = offhook("demo", "--json", cwd=tmp_path)
    assert [result["text"] for result in json_lines(done.stdout)] == [
        *("Henderson", "David Thompson", "Customer Service"),
        *("", "four one seven", "yes"),
    ]


def test_a_file_that_is_cut_short_says_so_and_is_never_sure(tmp_path):
    content = (FOLDER / "ten-digits.wav").read_bytes()
    (cut := tmp_path / "cut.wav").write_bytes(content[: 3 * len(content) // 4])
    options = "--grammar", "digits", "--json", "--threshold", 0, "--sure-threshold", 0
    done = offhook("recognize", *options, FOLDER / "ten-digits.wav", cut)
    whole, part = json_lines(done.stdout)
    assert whole["sure"] and "cut_short" not in whole
    assert part["cut_short"] and part["value"] and not part["sure"]
    assert done.stderr == f"offhook: {cut}: it is cut short, so the answer may lack its end\n"
