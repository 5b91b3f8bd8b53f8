"""JSGF as users write it, heard from a perfect speaker's frames."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offhook.blob import Blob
from offhook.confidence import Confidence
from offhook.graph import WIDEST_CHOICE
from offhook.graph_search import SMALL_CHOICE
from offhook.result import Hypothesis
from offhook.vocabulary import Vocabulary
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.model.fitted import Bench
from offhook_tools.vocabulary.grammar.compiler import (
    compile_grammar,
    compile_word_loop,
)
from offhook_tools.vocabulary.grammar.unpacking import words_of
from tests.support.spoken_rows import frame, rows_of, search

ORDER = """#JSGF V1.0 UTF-8 en;
/** A counter. */
grammar cafe.order;
public <order> = [i want] [a] <size> {size} (tea | "hot chocolate") {drink} <extra>* ; // easy
<size> = /3/ small | /1.5/ large {big=yes};
<extra> = with (milk | sugar)+ {extra};
"""


@pytest.fixture(scope="module")
def lexicon(model):
    return Lexicon(model)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("grammars")


@pytest.fixture(scope="module")
def compiled(lexicon, folder):
    def compiled(source):
        if isinstance(source, bytes) or "=" in source:
            path = folder / "main.jsgf"
            path.write_bytes(source if isinstance(source, bytes) else source.encode())
            source = path
        return Vocabulary(Blob(compile_grammar(source, lexicon)), lexicon.model.firmware)

    return compiled


@pytest.fixture(scope="module")
def hear(lexicon):
    return lambda grammar, said: search(lexicon.model.firmware, grammar, rows_of(lexicon, said))


@pytest.fixture(scope="module")
def exact(hear):
    """The hypothesis with exactly these words, if there is one."""
    return lambda grammar, said: next(
        (one for one in hear(grammar, said).hypotheses() if one.text == said), None
    )


@pytest.mark.parametrize(
    ("rules", "inside", "outside"),
    [
        ("red [green] blue;", "red blue, red green blue", "red, red green, green blue"),
        ("red+ blue*;", "red, red red blue blue", "blue, red blue red"),
        ("([red] [green])* blue;", "blue, green red red blue", "red, blue blue"),
        ("red <s> | blue;", "blue, red red red blue", "red, blue red"),
        ("red [<t>]; <t> = blue <s>;", "red, red blue red", "red blue, red red"),
        ("red <NULL> blue | green <VOID>;", "red blue", "green, red"),
        ("/1/ red | /0/ blue;", "red", "blue"),
        ("red; public <t> = blue; <u> = green;", "red, blue", "green"),
        ("<a;b> <GARBAGE>; <a;b> = red; <GARBAGE> = blue;", "red blue", "red, red green"),
        ("/3.1e2/ red | / 8f / 10:30;", "red, 10:30", "blue"),
        ("public import grammar;", "public import grammar", "public"),
        ("<t> red <t>; <t> = blue | green;", "blue red green", "blue, blue red, red blue"),
        ("red green | red blue | red;", "red, red green, red blue", "red green blue"),
        ("red* | blue green*;", "red red, blue green", "red blue, red green, blue red"),
        ("room <digits:2>;", "room four oh, room double six", "room four, room one two three"),
    ],
)
def test_exactly_the_written_language(compiled, exact, rules, inside, outside):
    grammar = compiled(f"public <s> = {rules}")
    assert all(exact(grammar, said) for said in inside.split(", "))
    assert not any(exact(grammar, said) for said in outside.split(", "))


@pytest.mark.parametrize(
    ("rules", "said", "slots"),
    [
        ("red green {a} blue;", "red green blue", {"a": "green"}),
        ("(red (green {b}) blue) {a};", "red green blue", {"a": "red green blue", "b": "green"}),
        ("red {a} green {b} {c};", "red green", {"a": "red", "b": "green", "c": "green"}),
        ("red {a} [green] {b} blue;", "red blue", {"a": "red"}),
        ("red+ {a};", "red red", {"a": "red red"}),
        ("((red | blue) {a})+;", "red blue", {"a": "blue"}),
        ("<NULL> {size=M} [large {size = L}] tea;", "tea", {"size": "M"}),
        ("<NULL> {size=M} [large {size = L}] tea;", "large tea", {"size": "L"}),
        (r"red {a=Müller \} 1};", "red", {"a": "Müller } 1"}),
        ("<t> {a}; <t> = red {b=1} [<t>];", "red red", {"a": "red red", "b": "1"}),
    ],
)
def test_tags(compiled, exact, rules, said, slots):
    assert exact(compiled(f"public <s> = {rules}"), said).slots == slots


@pytest.mark.parametrize(
    ("tag", "value"),
    [
        ("main menu", "main menu"),
        ("'help'", "help"),
        ("", ""),
        ("out.a = 1; b = 2;", "out.a = 1; b = 2;"),
        (r"if (a) { b \}", "if (a) { b }"),
    ],
)
def test_any_other_tag_is_the_value(compiled, exact, tag, value):
    found = exact(compiled(f"public <s> = help {{{tag}}} | agent {{live agent}};"), "help")
    assert (found.value, found.slots) == (value, {})


@pytest.mark.parametrize("saved_as", ["latin-1", "utf-8", "utf-16"])
def test_the_header_names_the_encoding_unless_an_editor_changed_it(compiled, exact, saved_as):
    source = "#JSGF V1.0 ISO8859-1 en;\ngrammar g;\npublic <a> = café | résumé;"
    assert exact(compiled(source.encode(saved_as)), "café")


def test_a_list_of_words_is_a_loop_that_can_be_read_back(lexicon, exact):
    blob = Blob(compile_word_loop(["red", " ", "light  blue", "red"], lexicon))
    assert exact(Vocabulary(blob, lexicon.model.firmware), "red light blue red")
    assert words_of(blob) == {"red", "light blue"}


def test_one_meaning_is_one_alternative_at_the_cost_of_all_its_sentences(compiled, hear):
    apart = hear(compiled("public <s> = two {n=2} | too {n=3};"), "two").hypotheses()
    together = hear(compiled("public <s> = two {n=2} | too {n=2};"), "two").hypotheses()
    assert (len(apart), len(together)) == (2, 1)
    assert apart[0].cost - together[0].cost == 6  # ln 2, in eighths


def test_entries_with_no_value_stay_apart_though_their_slots_agree(compiled, hear, folder):
    (folder / "names.txt").write_text("Jon Reed\nJohn Reid\n")
    grammar = compiled("public <s> = <names.txt> please {polite=yes};")
    assert len(hear(grammar, "john reed please").hypotheses()) == 2


def test_a_file_as_an_editor_saves_it(compiled, exact):
    grammar = compiled(ORDER.replace("\n", "\r\n").encode("utf-8-sig"))
    assert bytes(grammar.blob.data) == bytes(compiled(ORDER).blob.data)
    slots = exact(grammar, "a large hot chocolate with milk sugar").slots
    assert slots == {"size": "large", "big": "yes", "drink": "hot chocolate", "extra": "milk sugar"}


def test_weights_decide_between_words_that_sound_alike(compiled, hear):
    for weights, order in ((9, 1), ["two", "too"]), ((0.1, 0.9), ["too", "two"]):
        found = hear(compiled("public <s> = /{}/ two | /{}/ too;".format(*weights)), "two")
        first, second = found.hypotheses()
        assert [first.text, second.text] == order
        assert second.cost - first.cost == 18  # ln 9, in eighths


def test_imports_resolve_beside_the_grammar_and_may_be_circular(compiled, exact, folder):
    (folder / "paint").mkdir()
    (folder / "paint/colours.gram").write_text(
        "grammar paint.colours; import <shades.*>; public <colour> = <shade> red; <own> = blue;"
    )
    (folder / "paint/shades.jsgf").write_text("import <colours.colour>; public <shade> = dark;")
    for rules in (
        "import <paint.colours.colour>; public <s> = <colour>;",
        "import <paint.colours.*>; public <s> = <colours.colour>; <shade> = light;",
        "public <s> = <paint.colours.colour>;",
    ):
        assert exact(compiled(rules), "dark red")
    with pytest.raises(OffhookError, match=r"main.jsgf:1: .*no public rule <own>"):
        compiled("import <paint.colours.own>; public <s> = <own>;")


def test_a_rule_may_be_a_list_with_values(compiled, hear, folder):
    (folder / "staff.csv").write_text("Who,Desk\nJon Reed,41\nJohn Reid,42\nAnn Smith,43\n")
    grammar = compiled("public <s> = call <staff.csv?say=Who&value=Desk> {who} [please];")
    found = hear(grammar, "call john reed please").hypotheses()[:2]
    assert {(one.text, one.value, one.slots["who"]) for one in found} == {
        ("call Jon Reed please", "41", "Jon Reed"),
        ("call John Reid please", "42", "John Reid"),
    }


@pytest.mark.parametrize("shape", ["{} {}", "[{}] {}", "{} {} {{n=1}}"])
def test_an_optional_title_before_many_alternatives_grows_linearly(compiled, exact, shape):
    words = (
        "red green blue black white brown gold pink north south east west hill lake wood stone "
        "king queen young long short small large rich spring fall snow rain moon star day night"
    ).split()
    names = [shape.format(a, f"{b} {c}") for a in words for b in words for c in words[:2]]
    sizes = []
    for count in 500, 2000:
        grammar = compiled(f"public <s> = [doctor] <n>; <n> = {' | '.join(names[:count])};")
        sizes.append(len(grammar.blob.data))
        assert exact(grammar, "doctor green gold red")
    assert sizes[1] <= 4 * sizes[0]


def test_sentences_are_never_enumerated(compiled):
    assert len(compiled("public <s> =" + " [red | green | blue]" * 60 + ";").blob.data) < 40_000


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("public <s> = red;\n<t> = <u>;", r":2: in <t>: <u> is not defined"),
        ("public <s> = red\n | <s> blue;", r":2: in <s>: <s> leads back here"),
        ("public <s> = red <t> blue | red;\n<t> = <s>;", r":1: in <s>: <t> leads back here"),
        ("public <s> = red [<s> {a}];", r":1: in <s>: <s> leads back here"),
        ("public <s> = red\n<t> = blue;", r":2: in <s>: .*is the ; before this rule missing"),
        ("public <s> = (red | blue;", r":1: in <s>: unexpected ';'"),
        ("public <s> = red", r":1: in <s>: the file ends too soon"),
        ("public <s> = red;\n<s> = blue;", r":2: <s> is already defined"),
        ("<s> = red;", "no rule is public"),
        ("public <s> = /2/ red | blue;", r":1: in <s>: give a weight to every alternative"),
        ("public <s> = /-1/ red | /nan/ blue;", r":1: in <s>: the weight /-1/"),
        ("public <s> = (five:5 | ten:10) {n};", r":1: in <s>: 'five:5' is Rhasspy's"),
        ("public <s> = (red | blue):colour;", r":1: in <s>: ':colour' is Rhasspy's"),
        ("public <s> =\n volume (0..100);", r":2: in <s>: '0..100' is Rhasspy's"),
        ("public <s> = play $movies;", r":1: in <s>: '\$movies' is Rhasspy's"),
        ("#JSGF V1.0 Klingon;\npublic <s> = café;".encode("latin-1"), "no known encoding"),
        ("public <s> =\n\n red - blue;", r":3: in <s>: '-' cannot be spoken"),
        ("public <s> = red <s>;", "no sentence that a caller could finish"),
        ("public <s> = <absent.txt>;", r":1: in <s>: .*absent.txt: No such file"),
        ("public <s> = <../names.txt>;", "must be in the grammar's folder"),
        ("import <absent.*>; public <s> = red;", r":1: .*no absent.jsgf beside"),
        ("name = red", r":1: not JSGF"),
        ("\npublic <s> = café;".encode("latin-1"), ":2: not UTF-8"),
        ("public <s> = " + "(" * 2000 + "red" + ")" * 2000 + ";", "nest more than 50 deep"),
        ("public <s> = red" + "{a}" * 2000 + ";", "nest more than 50 deep"),
        ("public <s> = " + "[red] " * 300 + ";", "more than 250 optional parts"),
        ("public <s> = red;" + " " * 2_000_000, "may have 2,000,000 bytes"),
        ("digits:0", "built-in grammars are"),
        ("digits:6-4", "built-in grammars are"),
        ("yesnoo", "built-in grammars are"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_is_refused_is_named(compiled, source, message):
    with pytest.raises(OffhookError, match=message):
        compiled(source)


def test_a_grammar_that_doubles_with_each_rule_is_refused(compiled):
    rules = "".join(f"<r{n}> = <r{n + 1}> <r{n + 1}>;" for n in range(40))
    with pytest.raises(OffhookError, match="too big"):
        compiled(f'public {rules} <r40> = "{"international " * 8}";')


def test_a_long_chain_of_rules_is_no_nesting(compiled, exact):
    rules = "".join(f"<r{n}> = red | <r{n + 1}>;" for n in range(1200))
    assert exact(compiled(f"public {rules} <r1200> = blue;"), "blue")


PIECES = re.findall(r"<\w+>|\{.*?\}|/[\d.]+/|\w+|\S|\s", ORDER)
STRAYS = [*'<>{}[]()|*+/";=.\\\0\ufeff\u2028', "<GARBAGE>", "<VOID>", "<order>", "<.>", "/1e999/"]


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.integers(0, len(PIECES) - 1), st.sampled_from(["", *STRAYS, *PIECES])),
        max_size=3,
    )
)
def test_a_damaged_source_compiles_or_gets_one_line(compiled, changes):
    pieces = [dict(changes).get(index, piece) for index, piece in enumerate(PIECES)]
    try:
        assert compiled("".join(pieces).encode()).choices > 0
    except OffhookError as error:
        assert "main.jsgf" in str(error)
        assert "\n" not in str(error)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(0, ORDER.index("; // easy")), st.binary(max_size=8).filter(lambda b: b";" not in b)
)
def test_a_truncated_source_is_refused(compiled, length, tail):
    with pytest.raises(OffhookError, match="main.jsgf"):
        compiled(ORDER.encode()[:length] + tail)


@pytest.mark.parametrize(
    ("name", "said", "value"),
    [
        ("digits", "five five five oh zero", "55500"),
        ("digits", "nine nine double nine triple oh", "9999000"),
        ("digits:4", "double four one one", "4411"),
        ("digits:4-6", "triple eight double two", "88822"),
        ("yesno", "yeah", "yes"),
    ],
)
def test_built_in_grammars(compiled, hear, name, said, value):
    best = hear(compiled(name), said).hypotheses()[0]
    assert (best.text, best.value) == (said, value)


@pytest.mark.parametrize(
    ("value", "phrases"),
    [
        ("yes", "yes, correct, right, that's right, that is correct, yes that's correct"),
        ("no", "no, incorrect, not correct, wrong, that's wrong, not right, that's not right"),
        ("no", "that is not correct, that isn't right, um no that's incorrect, no thank you"),
    ],
)
def test_a_negative_is_not_the_affirmative_inside_it(compiled, hear, value, phrases):
    grammar = compiled("yesno")
    assert grammar.layout[WIDEST_CHOICE] <= SMALL_CHOICE
    for said in phrases.split(", "):
        heard = hear(grammar, said)
        assert (said, heard.hypotheses()[0].value, heard.could_go_on()) == (said, value, False)
        assert heard.doubt <= 0


def best_confidence(model, grammar, heard):
    found = heard.hypotheses()
    if not found:
        return 0
    frames = 3 * len(found[0].phonemes)
    Confidence(model.firmware).assign(found, grammar, frames, 8, True, heard.doubt)
    return found[0].confidence


@pytest.mark.parametrize("name", ["digits:4", "digits:3-4", "public <s> = <digits:4> [please];"])
@pytest.mark.parametrize(
    "said", ["one two eight oh two", "one two triple two", "six one two nine seven seven"]
)
def test_too_many_digits_fill_the_n_best_with_no_confidence(model, compiled, hear, name, said):
    grammar = compiled(name)
    heard = hear(grammar, said)
    assert {len(one.value) for one in heard.hypotheses()} in ({4}, {3, 4}, {3})
    assert best_confidence(model, grammar, heard) < 100


def test_a_digit_made_up_from_a_faint_sound_has_no_confidence(model, compiled, lexicon):
    firmware, grammar = model.firmware, compiled("digits:4")
    (oh,) = b"".join(lexicon.forms("oh")[0])
    rows = [*rows_of(lexicon, "one two six"), frame(firmware, {firmware.blank: 0, oh: 100})]
    heard = search(firmware, grammar, rows)
    assert [one.value for one in heard.hypotheses()] == ["1260"]
    assert best_confidence(model, grammar, heard) < 100


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("digits:4", "one two six six"),
        ("digits:3-4", "one two six"),
        ("public <s> = <digits:2> [<digits:2>];", "one two six six"),
        ("public <s> = <digits:2> <GARBAGE>;", "seven six for sales"),
    ],
)
def test_the_right_number_of_digits_is_not_doubted(compiled, hear, name, said):
    heard = hear(compiled(name), said)
    assert said.startswith(heard.hypotheses()[0].text)
    assert heard.doubt <= 0


@pytest.mark.parametrize(
    ("name", "said", "could_go_on"),
    [
        ("digits:4", "one two six", True),
        ("digits:4", "one two double", True),
        ("digits:4", "one two six six", False),
        ("digits:4-6", "one two six six", True),
        ("digits", "one", True),
        ("yesno", "yes", False),
        ("yesno", "um", True),
        ("public <s> = red <GARBAGE>;", "red", False),
        ("public <s> = red [green];", "red", True),
    ],
)
def test_only_an_answer_that_could_go_on_waits(compiled, hear, name, said, could_go_on):
    assert hear(compiled(name), said).could_go_on() == could_go_on


def test_garbage_absorbs_other_speech_at_no_cost(compiled, hear):
    grammar = compiled("public <s> = red {a} <GARBAGE> (green | blue) {b} <GARBAGE>;")
    alone = hear(grammar, "red blue").hypotheses()[0]
    amid = hear(grammar, "red and then some blue this morning")
    assert vars(amid.hypotheses()[0]) == vars(alone)
    assert alone.slots == {"a": "red", "b": "blue"}
    assert amid.absorbed >= 15


@pytest.mark.parametrize(("misfit", "is_doubted"), [(0, False), (5, False), (13, True)])
def test_a_word_amid_garbage_must_fit_nearly_as_well_as_garbage(
    model, compiled, lexicon, misfit, is_doubted
):
    firmware = Bench(model.folder).model({"graph_search": [200, 32, 0, 24, 0]}).firmware
    other = lexicon.forms("she")[0][0][0]
    rows = rows_of(lexicon, "uh i would like")
    for phoneme in b"".join(lexicon.forms("billing")[0]):
        rows += [frame(firmware, {other: 0, phoneme: misfit}), frame(firmware, {firmware.blank: 0})]
    grammar = compiled("public <s> = <GARBAGE> (sales | billing) <GARBAGE>;")
    heard = search(firmware, grammar, rows + rows_of(lexicon, "please"))
    assert heard.hypotheses()[0].text == "billing"
    assert (heard.doubt > 0) == is_doubted


def test_garbage_alone_is_no_answer(compiled, hear):
    assert not hear(compiled("public <s> = yes | <GARBAGE>;"), "good morning").hypotheses()


@pytest.mark.parametrize(("lead", "least", "most"), [(2, 0, 500), (24, 900, 1000)])
def test_a_long_string_in_noise_is_judged_by_its_lead(model, compiled, lead, least, most):
    confidence = Confidence(
        Bench(model.folder).model({"grammar_odds": [-20_000] + [0] * 9}).firmware
    )
    found = [
        Hypothesis("", value, bytes([n] * 40), 280 + n * lead)
        for n, value in enumerate(["123456789012", "123456789013"])
    ]
    confidence.assign(found, compiled("digits:12"), 160, 16, True)
    assert least < found[0].confidence < most
