"""Text to sayings to samples, `offhook say`, and a user's lexicon."""

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from offhook.blob import Blob
from offhook.voice.saying import COMMA, FULL_STOP, PHONEME, QUESTION, STRESSED, WORD_START
from offhook_tools import OffhookError, Recognizer
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.model import ModelFolder
from offhook_tools.voice import Sayer, say
from tests.support.demo_clips import offhook

PLS = """<lexicon version="1.0" xmlns="http://www.w3.org/2005/01/pronunciation-lexicon"
  alphabet="ipa" xml:lang="en-US">
  <lexeme><grapheme>Siobhan</grapheme><phoneme>ʃəˈvɔn</phoneme></lexeme>
  <lexeme><grapheme>ENT</grapheme><alias>ear nose and throat</alias></lexeme>
  <lexeme><grapheme>Des Plaines</grapheme><phoneme>dɛsˈpleɪnz</phoneme></lexeme>
</lexicon>"""


@pytest.fixture(scope="module")
def sayer(model):
    return Sayer(model)


def written(sayer, saying):
    names = bytes(Blob(sayer.voice_file).table("phonemes")).decode().split()
    marks = {COMMA: ",", FULL_STOP: ".", QUESTION: "?"}
    return " ".join(
        marks.get(code)
        or "|" * bool(code & WORD_START) + names[code & PHONEME] + "'" * bool(code & STRESSED)
        for code in saying
    )


def corrected(tmp_path, content, **how):
    (tmp_path / "lexicon").write_text(content, **{"encoding": "utf-8"} | how)
    return ModelFolder(lexicon=tmp_path / "lexicon")


def test_a_saying_has_stress_word_breaks_and_punctuation(sayer):
    assert written(sayer, sayer.saying("Hello, is it Maria?")) == (
        "|HH AH0 L OW' , |IH Z |IH T |M ER IY' AH0 ?"
    )


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("extension 4417", "extension four four one seven"),
        ("Room 214", "room two one four"),
        ("555-4101", "five five five four one zero one"),
        ("500 miles", "five hundred miles"),
        ("Mr. Smith", "mister smith"),
        ("Say yes or no. Thanks", "say yes or no! thanks"),
    ],
)
def test_text_is_read_as_people_read_it(sayer, typed, words):
    assert sayer.saying(typed) == sayer.saying(words)


def test_a_guessed_word_has_one_stress(sayer):
    assert written(sayer, sayer.saying("Zbrowinski")).count("'") == 1


def test_an_entrys_own_pronunciation_is_what_is_said(sayer):
    forms = [*sayer.lexicon.forms("front desk")]
    forms += sayer.lexicon.forms_of_parts(
        ["Mary", sayer.lexicon.inventory.encode("K OW K".split())]
    )
    assert written(sayer, sayer.saying_of_entry("Mary Cook", forms)) == "|M EH' R IY |K OW' K"


def test_the_recogniser_understands_the_voice(model):
    names = "Robert Smith,Roberta Smythe,Maria Garcia,Mario Garza,Cardiology,Radiology".split(",")
    recognizer = Recognizer(names, model=model, threshold=0)
    assert [recognizer.recognize(np.pad(say(one, model), 2000)).text for one in names] == names


def last_pitch(samples):
    loud = np.flatnonzero(np.abs(samples) > 2000)[-1]
    tail = samples[loud - 500 : loud].astype(float)
    return 8000 / (50 + signal.correlate(tail, tail)[len(tail) - 1 :][50:120].argmax())


def test_a_question_rises_and_a_statement_falls(model):
    assert last_pitch(say("Maria?", model)) > 1.3 * last_pitch(say("Maria.", model))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 40), st.sampled_from([0, STRESSED, WORD_START]))))
def test_any_saying_ends_and_does_not_clip(sayer, codes):
    samples = sayer.samples(bytes(phoneme | flag for phoneme, flag in codes))
    assert len(samples) <= (len(codes) + 1) * 2800
    assert np.abs(samples).max(initial=0) < 32767


def test_say_writes_the_samples(model, tmp_path):
    done = offhook("say", "Maria", "Garcia", "-o", tmp_path / "said.wav")
    samples, rate = soundfile.read(tmp_path / "said.wav", dtype="int16")
    assert (done.returncode, rate) == (0, 8000)
    assert np.array_equal(samples, say("Maria Garcia", model))


@pytest.mark.parametrize(
    ("text", "words"), [(" ... ", "nothing to say"), ("la " * 400, "limit of 1000")]
)
def test_what_cannot_be_said_is_refused(model, text, words):
    with pytest.raises(OffhookError, match=words):
        say(text, model)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_lexicon_corrects_hearing_and_saying(tmp_path, encoding):
    text = ";;; ours\nFEATHERSTONE  F AE1 N SH AO0\n"
    model = corrected(tmp_path, text, encoding=encoding, newline="\r\n")
    sayer = Sayer(model)
    assert written(sayer, sayer.saying("Featherstone's")) == "|F AE' N SH AO Z"
    said, entries = np.pad(say("Fanshaw"), 2000), ["Featherstone", "Franklin", "Fisher"]
    assert Recognizer(entries, lexicon=model.lexicon).recognize(said).text == "Featherstone"
    assert Recognizer(entries).recognize(said).text != "Featherstone"


def test_a_pls_lexicon_has_phonemes_aliases_and_phrases(tmp_path, model):
    sayer = Sayer(corrected(tmp_path, PLS))
    assert written(sayer, sayer.saying("Siobhan")) == "|SH AH0 V AO' N"
    assert written(sayer, sayer.saying("des  Plaines")) == "|D EH S P L EY' N Z"
    assert sayer.lexicon.forms("ENT")[0] == Lexicon(model).forms("ear nose and throat")[0]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no pronunciations"),
        ("smith S M IH1 TH\njones\n", "lexicon:2: 'jones' has no phonemes"),
        ("smith S M Q\n", "'smith': 'Q' is not a phoneme"),
    ],
)
def test_a_faulty_lexicon_is_named(tmp_path, content, words):
    with pytest.raises(OffhookError, match=words):
        Lexicon(corrected(tmp_path, content))
