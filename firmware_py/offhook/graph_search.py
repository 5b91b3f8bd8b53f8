"""The search for a grammar: a beam through its graph, whose whole sentences are the N-best."""

from micropython import const

from offhook.beam import DEAD, Beam
from offhook.graph import START, WIDEST_CHOICE, SentenceReader
from offhook.model import Model
from offhook.result import Hypothesis, Settings
from offhook.vocabulary import Vocabulary

_TOKENS = const(144)
_LEAST_RIVALS = const(8)  # word sequences that one node may hold
SMALL_CHOICE = const(24)  # the word penalty rises with each doubling past this many words
_LARGEST_CHOICE = const(1024)  # and up to this many
_GO_ON_MARGIN = const(32)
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
        self._blob = vocabulary.blob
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
        """The distinct sentences that fit best, the best first."""
        ends = self._beam.ends()
        reader = SentenceReader(self._blob)
        found = self._read(ends, reader, False)
        if not found:  # all that is left in the beam is too long: offer it cut to length
            found = self._read(ends, reader, True)
            self.doubt = DEAD
        return found

    def _read(
        self, ends: "list[tuple[int, int, int]]", reader: SentenceReader, allows_surplus: bool
    ) -> "list[Hypothesis]":
        beam = self._beam
        found: list[Hypothesis] = []
        seen: set[object] = set()
        offset = self.absorbed = self.doubt = 0
        for cost, token, tags in ends:
            if beam.said(token) in seen:  # the same words, said or tagged another way
                continue
            seen.add(beam.said(token))
            outputs = beam.outputs(token)
            outputs.append(tags)
            hypothesis, words, fillers, has_surplus = reader.read(outputs)
            if has_surplus and not allows_surplus:
                continue
            if not found:
                if not words:  # the best reading is that none of the grammar's words was said
                    break
                # Put the best on a list's scale, and keep the others as far behind as they are.
                garbage, phonemes = beam.garbage(token), len(hypothesis.phonemes) + fillers
                self.absorbed = garbage + fillers
                offset = (
                    beam.spent()
                    - words * self._penalty
                    - garbage * self._garbage_cost
                    + phonemes * self._bonus
                )
                if garbage:
                    offset -= self._all_garbage_cost()
                    self.doubt = cost + offset + _SPOTTED_MARGIN - phonemes * _SPOTTED_MISFIT
                else:  # an end that is ahead of this one has surplus words
                    self.doubt = cost - min(ends[0][0], beam.unfinished_cost())
            if words and (hypothesis.text, hypothesis.value) not in seen:
                seen.add((hypothesis.text, hypothesis.value))
                hypothesis.cost = cost + offset
                found.append(hypothesis)
                if len(found) == self._rivals:
                    break
        return found

    def _all_garbage_cost(self) -> int:
        """On a list's scale. Summing over its many alignments takes garbage well under nothing."""
        cost, garbage = self._beam.wordless()
        return min(cost + self._beam.spent() - garbage * self._garbage_cost, 0)

    def explain(self) -> "dict[str, object]":
        """It has no stages to show."""
        return {}
