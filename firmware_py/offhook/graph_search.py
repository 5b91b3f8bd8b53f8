"""The search for a grammar: a beam through its graph, whose whole sentences are the N-best."""

from micropython import const

from offhook.beam import DEAD, UNFINISHED, Beam
from offhook.graph import START, WIDEST_CHOICE, SentenceReader
from offhook.model import Model
from offhook.result import Hypothesis, Settings
from offhook.semantics import Sentence
from offhook.vocabulary import Vocabulary

_TOKENS = const(128)
_LEAST_RIVALS = const(8)  # word sequences that one node may hold
SMALL_CHOICE = const(48)  # the word penalty rises with each doubling past this many words
_LARGEST_CHOICE = const(1024)  # and up to this many
_GO_ON_MARGIN = const(32)
_READINGS_PER_RIVAL = const(2)  # bounds the work, where many sentences mean the same
_FARTHEST = const(96)  # behind the best meaning: the confidence looks no further
_STARTS = const(3)  # unfinished sentences that are read
_PREFERENCE = const(8)  # of one parse of some words over another, for the other not to count
_SLIP_COST = const(48)  # a wrong check digit is this much less likely than a right one
# Words found amid garbage may misfit by this much a phoneme, less the margin.
_SPOTTED_MISFIT = const(10)
_SPOTTED_MARGIN = const(16)


class _Reading:
    """What is kept of a sentence. Its hypothesis's cost is the beam's, until all are read."""

    def __init__(self, sentence: Sentence, cost: int, garbage: int, scale: int) -> None:
        text, phonemes = " ".join(sentence.words), bytes(sentence.phonemes)
        self.hypothesis = Hypothesis(text, sentence.value, phonemes, cost, sentence.slots)
        self.entries = sentence.entries
        self.garbage, self.unreported = garbage, len(sentence.unreported)  # phonemes
        self.scale = scale  # what takes the search's penalties and the weights out of its cost


class GraphSearch:
    def __init__(self, model: Model, tokens: int = _TOKENS) -> None:
        self.absorbed = 0  # after `hypotheses`: the best one's phonemes of garbage and fillers
        self.doubt = 0  # and, if positive, how far it trails a reading that is no answer
        fitted = model.blob.integers("graph_search")
        width, self._least_penalty, self._slope, self._full_bonus, self._garbage_cost = fitted
        self._beam = Beam(model, tokens, width, self._garbage_cost)

    def start(self, vocabulary: Vocabulary, settings: Settings) -> None:
        self._blob, self._check = vocabulary.blob, settings.check
        self._rivals = max(settings.n_best, _LEAST_RIVALS)
        # Among many words, a short one will fit some noise, and a long one a filler and more.
        words = min(vocabulary.layout[WIDEST_CHOICE], _LARGEST_CHOICE)
        self._bonus = self._full_bonus >> 1 if words > SMALL_CHOICE else self._full_bonus
        self._penalty = self._least_penalty
        while words > SMALL_CHOICE:
            self._penalty += self._slope
            words >>= 1
        node = vocabulary.layout[START]
        self._beam.start(self._blob, node, self._rivals, self._penalty, self._bonus)

    def step(self, row: bytearray) -> None:
        self._beam.step(row)

    def close_place(self) -> None:
        """This search reads frames, not the phoneme string."""

    def is_full(self) -> bool:
        """True when more words were said than the history holds."""
        return self._beam.is_full

    def could_go_on(self) -> bool:
        """True when what was said is no whole sentence, or may be the start of a longer one."""
        return self._beam.could_go_on(_GO_ON_MARGIN)

    def hypotheses(self) -> "list[Hypothesis]":
        """One for each meaning that fits, the best first, in the words that fit it best."""
        self.absorbed = self.doubt = 0
        meanings, too_long, refusals = self._read()
        # If all that is left in the beam is too long, offer it cut to length.
        readings = meanings or too_long
        if not readings:
            return []
        best = readings[0]
        cost, text = best.hypothesis.cost, best.hypothesis.text
        self.absorbed = best.garbage + best.unreported
        self.doubt = -DEAD if meanings else DEAD
        for words, own_cost in refusals.items():
            if words != text:  # another parse of the same words is no rival
                self.doubt = max(self.doubt, cost - own_cost)
        # Put the best on a list's scale, and keep the others as far behind as they are.
        offset = self._beam.spent() + best.scale
        if best.garbage:
            offset -= self._all_garbage_cost()
            phonemes = len(best.hypothesis.phonemes) + best.unreported
            misfit = cost + offset + _SPOTTED_MARGIN - phonemes * _SPOTTED_MISFIT
            self.doubt = max(self.doubt, misfit)
        for one in readings:
            one.hypothesis.cost += offset
        return [one.hypothesis for one in readings[: self._rivals]]

    def _read(self) -> "tuple[list[_Reading], list[_Reading], dict[str, int]]":
        """The meanings; those with surplus words; and the cost of all words that are no answer."""
        beam, reader = self._beam, SentenceReader(self._blob)
        meanings: list[_Reading] = []
        too_long: list[_Reading] = []
        refusals: dict[str, int] = {}
        for cost, token, tags in beam.ends(_READINGS_PER_RIVAL * self._rivals, _STARTS):
            if meanings and cost > meanings[0].hypothesis.cost + _FARTHEST:
                break
            is_whole, garbage = tags != UNFINISHED, beam.garbage(token)
            sentence = reader.read(beam.outputs(token, tags if is_whole else 0))
            if sentence.surplus or not is_whole:
                if is_whole and sentence.words and not (sentence.failed or meanings):
                    self._add(too_long, sentence, cost, garbage)
                if garbage:  # which fits anything
                    continue
            elif not sentence.words:
                if meanings or too_long:
                    continue
                break  # the best reading is that none of the grammar's words was said
            elif not (sentence.failed or (self._check and not self._check(sentence.value))):
                self._add(meanings, sentence, cost, garbage)
                if len(meanings) == self._rivals:
                    break
                continue
            elif sentence.failed in ("", "luhn"):
                cost += _SLIP_COST
            refusals.setdefault(" ".join(sentence.words + sentence.surplus), cost)
        return meanings, too_long, refusals

    def _add(self, readings: "list[_Reading]", sentence: Sentence, cost: int, garbage: int) -> None:
        """Add a sentence to its meaning, and keep the meanings in order of cost."""
        scale = (len(sentence.phonemes) + len(sentence.unreported)) * self._bonus
        scale -= len(sentence.words) * self._penalty + garbage * self._garbage_cost
        reading = _Reading(sentence, cost, garbage, scale - sentence.weight_cost)
        new = reading.hypothesis
        for at, other in enumerate(readings):
            old = other.hypothesis
            if new.value == old.value and reading.entries == other.entries:
                if new.text == old.text or new.means(old):
                    old.cost = self._beam.either(old.cost, cost)
                    while at and readings[at - 1].hypothesis.cost > old.cost:
                        readings[at - 1], readings[at] = other, readings[at - 1]
                        at -= 1
                    return
            elif new.text == old.text and not reading.entries and cost >= old.cost + _PREFERENCE:
                return  # the weights say which is meant: "twenty one" is 21, and not 201
        readings.append(reading)

    def _all_garbage_cost(self) -> int:
        """On a list's scale. Summing over its many alignments takes garbage well under nothing."""
        cost, garbage = self._beam.wordless()
        return min(cost + self._beam.spent() - garbage * self._garbage_cost, 0)

    def explain(self) -> "dict[str, object]":
        """It has no stages to show."""
        return {}
