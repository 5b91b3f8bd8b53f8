"""Holds a grammar whose words have values to a pattern of characters, such as ten digits."""

from dataclasses import dataclass, replace

from offhook.model import COST_PER_NAT
from offhook_tools.vocabulary.grammar import syntax
from offhook_tools.vocabulary.grammar.syntax import Choice, Expansion, Reference, Rule, Word
from offhook_tools.vocabulary.grammar.word_graph import END, START, Jump, build_word_graph

SURPLUS_COST = COST_PER_NAT  # so that a tie goes to what follows the digits in a larger grammar

type Costs = dict[Word, int]


@dataclass(frozen=True)
class Pattern:
    places: tuple[str, ...]  # the characters that each may hold
    lengths: set[int]

    def fits(self, start: int, value: str) -> bool:
        """What runs past the end is not looked at."""
        return all(one in allowed for one, allowed in zip(value, self.places[start:], strict=False))


def restricted(item: Expansion, pattern: Pattern | None, name: str) -> Expansion:
    """The item's sentences whose values fit, with all that may come next in one prefix tree.

    A value that runs past the pattern is heard out in surplus words, so that it can be doubted.
    """
    graph = build_word_graph(item, name)
    rules: dict[tuple[tuple[Jump, ...], int], Rule] = {}
    unwritten: list[tuple[tuple[Jump, ...], int]] = []

    def after(jumps: tuple[Jump, ...], count: int) -> Rule:
        if (jumps, count) not in rules:
            rules[jumps, count] = Rule(name, syntax.VOID)
            unwritten.append((jumps, count))
        return rules[jumps, count]

    surplus: Costs = {}
    overrun, start = Rule(name, syntax.NULL), after(graph.jumps[START], 0)
    while unwritten:
        jumps, count = unwritten.pop()
        ends: list[tuple[Expansion, int]] = []
        onward: dict[Rule, Costs] = {}
        for jump in jumps:
            if jump.target == END:
                ends = [(syntax.NULL, jump.cost)] * (not pattern or count in pattern.lengths)
                continue
            for word, target, cost, _ in graph.steps[jump.target]:
                if not isinstance(word, Word) or (pattern and not pattern.fits(count, word.value)):
                    continue
                cost += jump.cost
                room = len(pattern.places) - count if pattern else len(word.value) + 1
                if word.text and (len(word.value) > room or not room):
                    word = replace(word, value=word.value[:room], is_surplus=True)
                    _keep(surplus, replace(word, value=""), cost)
                    _keep(onward.setdefault(overrun, {}), word, cost + SURPLUS_COST)
                else:
                    rest = after(graph.jumps[target], count + len(word.value) if pattern else 0)
                    _keep(onward.setdefault(rest, {}), word, cost)
        options = [(_then(words, rest), 0) for rest, words in onward.items()]
        rules[jumps, count].body = Choice((*options, *ends))
    overrun.body = syntax.optional(_then(surplus, overrun))
    return Reference(start)


def _keep(costs: Costs, word: Word, cost: int) -> None:
    costs[word] = min(cost, costs.get(word, cost))


def _then(words: Costs, rest: Rule) -> Expansion:
    return syntax.in_turn(Choice(tuple(words.items())), Reference(rest))
