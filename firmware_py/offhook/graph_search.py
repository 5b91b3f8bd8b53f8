"""The search for a grammar: a beam through its graph, whose whole sentences are the N-best."""

from micropython import const

from offhook.beam import DEAD, UNFINISHED, Beam
from offhook.graph import START, WIDEST_CHOICE, SentenceReader
from offhook.model import Model
from offhook.result import Hypothesis, Settings
from offhook.semantics import Sentence
from offhook.vocabulary import Vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Reading = tuple[int, int, Sentence]  # with its cost and its token

_TOKENS = const(144)
_LEAST_RIVALS = const(8)  # word sequences that one node may hold
SMALL_CHOICE = const(24)  # the word penalty rises with each doubling past this many words
_LARGEST_CHOICE = const(1024)  # and up to this many
_GO_ON_MARGIN = const(32)
_READINGS_PER_RIVAL = const(2)  # bounds the work, where many sentences mean the same
_STARTS = const(3)  # unfinished sentences that are read
_PREFERENCE = const(8)  # of one parse of some words over another, for the other not to count
_SLIP_COST = const(48)  # a wrong check digit is this much less likely than a right one
# Words found amid garbage may misfit by this much a phoneme, less the margin.
_SPOTTED_MISFIT = const(10)
_SPOTTED_MARGIN = const(16)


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
        beam = self._beam
        self.absorbed = self.doubt = 0
        meanings, refusals = self._meanings()
        if not meanings:
            return []
        # Put the best on a list's scale, and keep the others as far behind as they are.
        cost, token, best = meanings[0]
        garbage = beam.garbage(token)
        phonemes = len(best.phonemes) + len(best.unreported)
        self.absorbed = garbage + len(best.unreported)
        offset = beam.spent() + phonemes * self._bonus - len(best.words) * self._penalty
        offset -= best.weight_cost
        self.doubt = DEAD if best.surplus else -DEAD
        for own, _, other in refusals:
            if other.words + other.surplus != best.words:  # another parse of them is no rival
                self.doubt = max(self.doubt, cost - own)
        if garbage:
            offset -= garbage * self._garbage_cost + self._all_garbage_cost()
            misfit = cost + offset + _SPOTTED_MARGIN - phonemes * _SPOTTED_MISFIT
            self.doubt = max(self.doubt, misfit)
        return [
            Hypothesis(" ".join(one.words), one.value, bytes(one.phonemes), own + offset, one.slots)
            for own, _, one in meanings
        ]

    def _meanings(self) -> "tuple[list[Reading], list[Reading]]":
        """The best reading of each meaning, at the cost of all; and those that are no answer."""
        meanings: list[Reading] = []
        refusals: list[Reading] = []
        too_long: list[Reading] = []
        for cost, token, sentence, is_whole in self._readings():
            if sentence.surplus or not is_whole:
                if not self._beam.garbage(token):  # which fits anything
                    refusals.append((cost, token, sentence))
                if is_whole and sentence.words and not sentence.failed:
                    self._add(too_long, cost, token, sentence)
            elif not sentence.words:
                if not (meanings or too_long):  # the best reading is that none was said
                    break
            elif sentence.failed or (self._check and not self._check(sentence.value)):
                has_check_digit = sentence.failed in ("", "luhn")
                refusals.append((cost + _SLIP_COST * has_check_digit, token, sentence))
            elif self._add(meanings, cost, token, sentence) == self._rivals:
                break
        # If all that is left in the beam is too long, offer it cut to length.
        return sorted(meanings or too_long, key=_cost_of)[: self._rivals], refusals

    def _readings(self) -> "Iterator[tuple[int, int, Sentence, bool]]":
        """The cheapest sentences, each once, however it was pronounced or tagged."""
        beam, reader = self._beam, SentenceReader(self._blob)
        wholes: set[int] = set()
        starts: set[int] = set()
        for cost, token, tags in beam.ends():
            is_whole = tags != UNFINISHED
            seen, most = (
                (wholes, _READINGS_PER_RIVAL * self._rivals) if is_whole else (starts, _STARTS)
            )
            if len(seen) < most and beam.said(token) not in seen:
                seen.add(beam.said(token))
                yield cost, token, reader.read(beam.outputs(token) + [tags] * is_whole), is_whole

    def _add(self, meanings: "list[Reading]", cost: int, token: int, new: Sentence) -> int:
        """Add a reading to its meaning, and give the number of meanings."""
        for index, (old_cost, old_token, old) in enumerate(meanings):
            has_same_words = new.words == old.words
            if new.value == old.value and new.entries == old.entries:
                if has_same_words or (new.slots == old.slots and (new.value or new.slots)):
                    meanings[index] = self._beam.either(old_cost, cost), old_token, old
                    break
            elif has_same_words and not new.entries and cost >= old_cost + _PREFERENCE:
                break  # the weights say which is meant: "twenty one" is 21, and not 201
        else:
            meanings.append((cost, token, new))
        return len(meanings)

    def _all_garbage_cost(self) -> int:
        """On a list's scale. Summing over its many alignments takes garbage well under nothing."""
        cost, garbage = self._beam.wordless()
        return min(cost + self._beam.spent() - garbage * self._garbage_cost, 0)

    def explain(self) -> "dict[str, object]":
        """It has no stages to show."""
        return {}


def _cost_of(reading: "Reading") -> "tuple[int, int]":
    return reading[:2]  # with the token, since MicroPython's sort is not stable
