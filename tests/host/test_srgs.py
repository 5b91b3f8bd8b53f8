"""SRGS in both its forms, with its tags, heard from a perfect speaker's frames."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offhook.keyed import read_keys
from offhook.result import Settings
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import Lexicon
from tests.support.spoken_rows import answer, vocabulary_of

XML = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE grammar PUBLIC "-//W3C//DTD GRAMMAR 1.0//EN" "grammar.dtd">
<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en-US" root="order"
    tag-format="semantics/1.0">
  <meta name="about" content="a counter"/>
  <rule id="order"><example>two teas</example>
    <item repeat="0-1" repeat-prob="0.2">i want</item>
    <ruleref uri="#count"/><tag>out.count = rules.count;</tag>
    <one-of>
      <item weight="3">teas<tag>out.drink = "TEA"</tag></item>
      <item><token>hot chocolates</token><tag><![CDATA[out.drink = 'H&C']]></tag></item>
    </one-of>
    <ruleref special="NULL"/>
  </rule>
  <rule id="count"><ruleref uri="builtin:grammar/number"/></rule>
</grammar>
"""
ABNF = """#ABNF 1.0 UTF-8;
language en-US; root $order; tag-format <semantics/1.0>; meta "about" is 'a counter';
/** @example two teas */
$order = (i want) <0-1 /0.2/> $count {out.count = rules.count;}
    (/3/ teas {out.drink = "TEA"} | "hot chocolates"!en {!{out.drink = 'H&C'}!}) $NULL;
private $count = $<builtin:grammar/number>; // any
"""


@pytest.fixture(scope="module")
def lexicon(model):
    return Lexicon(model)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("srgs")


@pytest.fixture(scope="module")
def compiled(lexicon, folder):
    def compiled(source, encoding="utf-8"):
        if not source.startswith(("#", "<")):
            source = f"#ABNF 1.0;\nroot $a; {source}"
        (folder / "main.gram").write_text(source, encoding)
        return vocabulary_of(lexicon, folder / "main.gram")

    return compiled


@pytest.fixture(scope="module")
def hear(lexicon, compiled):
    return lambda source, said: answer(lexicon, compiled(source), said)


def test_the_two_forms_compile_alike(lexicon, compiled):
    assert bytes(compiled(XML).blob.data) == bytes(compiled(ABNF, "utf-16").blob.data)
    found = answer(lexicon, compiled(XML), "i want twenty two hot chocolates")
    assert (found.value, found.slots) == ("", {"count": "22", "drink": "H&C"})


COLOUR = (
    "$c = red {out = 'R'} | blue {out = 'B'}; $n = one {out = 1} | two {out = 2}; $t = dark green;"
)


@pytest.mark.parametrize(
    ("rule", "said", "meaning"),
    [
        ('balance {out="BAL";} | bill', "balance", "BAL"),
        ('balance {out="BAL";} | pay a bill', "pay a bill", "pay a bill"),
        ("{out = 'A'} red | {out = 'B'} blue", "blue", "B"),
        ("balance {BAL}", "balance", "BAL"),
        ("paint $c please", "paint red please", "R"),
        ("paint $t", "paint dark green", "dark green"),
        ("{out = ''} ($c {out += rules.latest()}) <1->", "red blue red", "RBR"),
        ("{out = 0} ($n {out = out * 10 + rules.n}) <2-3>", "two one two", "212"),
        ("$n {out = rules.n + '1'}", "two", "21"),
        ("$n {out = 0.5 - rules.n * (1 + 1)}", "two", "-3.5"),
        ("$n {out = parseInt('4' + rules.n, 10) + 1}", "two", "43"),
        ("$n {out = rules.n.toString() + String(1)}", "two", "21"),
        ("[$n] red {out = rules.n || 7}", "red", "7"),
        ("$c {out.c = rules.c} [$n] {out['n'] = rules.n}", "red", {"c": "R"}),
        ("red {!{out = {a: {b: 1}, c: true}; out.a.d = out.a.b + 1}!}", "red",
         {"a.b": "1", "a.d": "2", "c": "true"}),
        ("$c $t {out.a = meta.c.text; out.b = meta.latest().text; out.c = meta.current().text}",
         "red dark green", {"a": "red", "b": "dark green", "c": "red dark green"}),
        ("$c {$.x = $c; $.y = $$}", "blue", {"x": "B", "y": "B"}),
        (r"red {out = '\u00e9\'s'}", "red", "é's"),
        ("$r {out.r = rules.r}; $r = red [$r]", "red red", {"r": "red red"}),
        ("$<builtin:date> {out.d = rules.date} $GARBAGE", "may fifth", {"d": "????0505"}),
        ("$<builtin:digits?length=2> {out = rules.digits * 2}", "twenty one", "42"),
    ],
)  # fmt: skip
def test_tags(hear, rule, said, meaning):
    found = hear(f"$a = {rule}; {COLOUR}", said)
    assert (found.slots or found.value) == meaning


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.recursive(
        st.integers(0, 30).map(str),
        lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner),
        max_leaves=8,
    )
)
def test_arithmetic_is_python_s(hear, expression):
    assert hear(f"$a = red {{out = {expression}}};", "red").value == str(eval(expression))


@pytest.mark.parametrize(
    "tag",
    [
        "out = out + out + 'x'",
        "out = (out || 2) * (out || 2)",
        "out.a = out; out.b = 1; out.c = out",
        "out = 'x' * 2",
    ],
)
def test_a_value_that_runs_away_is_no_answer(hear, tag):
    assert not hear(f"$a = (red {{{tag}}}) <20>;", "red " * 20)


@pytest.mark.parametrize(
    ("rule", "inside", "outside"),
    [
        ("red <2-3>", "red red; red red red", "red; red red red red"),
        ("red <2-> blue <0>", "red red red", "red; red red blue"),
        ("red <0-> () blue", "blue; red red blue", "red"),
        ("red [$VOID] | green $VOID", "red", "green"),
        ("red $a | blue .", "blue; red red blue", "red"),
        ("public root | mode", "public root; mode", "root"),
    ],
)
def test_exactly_the_written_language(hear, rule, inside, outside):
    for said in f"{inside}; {outside}".split("; "):
        found = hear(f"$a = {rule};", said)
        assert bool(found and found.value == said) == (said in inside.split("; "))


def test_literal_tags(hear):
    assert (
        hear("tag-format <semantics/1.0-literals>; $a = red {a = 'b'};", "red").value == "a = 'b'"
    )


def test_references_reach_other_files_and_lists(hear, folder):
    (folder / "the counter").mkdir()
    (folder / "the counter/order.grxml").write_text(XML)
    (folder / "staff.csv").write_text("Name,Extension\nAnn Smith,43\n")
    rule = "$<the%20counter/order.grxml> for $<staff.csv> {out.n = rules.order.count + rules.staff}"
    assert hear(f"$a = {rule};", "two teas for ann smith").slots == {"n": "243"}


def test_a_lexicon_replaces_the_dictionary(hear, folder):
    (folder / "names.pls").write_text(
        '<lexicon alphabet="ipa"><lexeme><grapheme>Nguyen</grapheme><phoneme>wɪn</phoneme></lexeme>'
        "<lexeme><grapheme>W3C</grapheme><alias>the web people</alias></lexeme></lexicon>"
    )
    source = 'lexicon <names.pls>; $a = "Ann Nguyen" | W3C | "Ann Wynn Smith";'
    assert hear(source, "ann win").cost <= 0
    assert hear(source, "the web people").text == "W3C"


def test_a_grammar_for_keys_hears_no_speech(lexicon, compiled):
    grammar = compiled('mode dtmf; $a = 1 {out = "one"} | "*" (0 | 9) <2> pound;')
    values = [read_keys(grammar, keys, Settings()).value for keys in ("1", "*09#", "2", "11", "x")]
    assert values == ["one", "*09#", "", "", ""]
    assert not answer(lexicon, grammar, "one")


def test_a_tag_before_each_of_many_words_leaves_them_in_one_tree(hear):
    options = " | ".join(f"{{out = {n}}} room {n}" for n in range(400))
    assert hear(f"$a = {options};", "room 317").value == "317"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("$a = red $b;\n$b = blue\n{if (x) out = 1};", r":4: in \$b: the tag 'if .* script engine"),
        ("$a = red {out = rules.b.substring(1)};", "script engine"),
        ("$a = red {out = out.length};", "script engine"),
        ("$a = red {var x = 1};", "script engine"),
        ("$a = red {x = 1};", "script engine"),
        ("$a = red {out = 1 / 3};", "script engine"),
        ("{var x = 1}; $a = red;", ":2: a tag outside the rules"),
        ("tag-format <swi-semantics/1.0>; $a = red {A};", "tag-format swi-semantics/1.0 is not"),
        ("$a = $<http://example.invalid/b.grxml>;", r":2: in \$a: .* is not fetched"),
        ("base <https://example.invalid/>; $a = $<main.gram>;", "is not fetched"),
        ("$a = $<//example.invalid/b.grxml>;", "is not fetched"),
        ("lexicon <http://example.invalid/a.pls>; $a = red;", ":2: .* is not fetched"),
        ("$a = $<absent.grxml>;", "there is no file"),
        ("$a = $<main.gram#b>; $b = red;", r"no public rule \$b"),
        ("$a = red;\n$b = $c;", r":3: in \$b: \$c is not defined"),
        ("$a = red;\n$a = blue;", r":3: \$a is already defined"),
        ("$b = red;", r"the root, \$a, is not defined"),
        ("$a = $a red | red;", "leads back here"),
        ("$a = red [$a {out = 1}];", "leads back here"),
        ("$a = red <3-2>;", "a repeat is like"),
        ('$a = ("internationalization of telecommunications" <1000>) <1000>;', "too big"),
        ("$a = red*;", r":2: in \$a: unexpected '\*"),
        ("$a = /-1/ red | blue;", "not a number from 0 up"),
        ("$a = " + "(" * 2000 + "red" + ")" * 2000 + ";", "nest more than 50 deep"),
        ("mode dtmf; $a = red;", "not made of keys"),
        ("#ABNF 2.0;", "starts with `#ABNF 1.0;`"),
        (XML.replace("</one-of>", "red</one-of>"), r":9: in \$order: <one-of> holds items"),
        (XML.replace("token>", "word>"), r":11: in \$order: this <word> is not SRGS"),
        (XML.replace("</one-of>", ""), ":14: bad XML: mismatched tag"),
        ('<?xml version="1.0"?><vxml/>', "not SRGS: it starts with <vxml>"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_is_refused_is_named(compiled, source, message):
    with pytest.raises(OffhookError, match=message):
        compiled(source)


@pytest.mark.parametrize("source", [XML, ABNF], ids=["XML", "ABNF"])
@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.data())
def test_a_damaged_source_compiles_or_gets_one_line(compiled, source, data):
    pieces = re.findall(r"\w+|\W", source.replace("grammar/number", "digits:1"))
    for _ in range(data.draw(st.integers(1, 3))):
        stray = data.draw(st.sampled_from(["", "\0", "\\", "%00", "[", *dict.fromkeys(pieces)]))
        pieces[data.draw(st.integers(1, len(pieces) - 1))] = stray
    try:
        compiled("".join(pieces))
    except OffhookError as error:
        assert "main.gram" in str(error)
        assert "\n" not in str(error)
