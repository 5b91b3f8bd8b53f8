"""Turns a grammar's syntax into a graph of words, in time and space linear in its expansion."""

import heapq
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

from offhook.semantics import CAPTURE, LITERAL
from offhook_tools.errors import OffhookError
from offhook_tools.vocabulary.grammar import syntax
from offhook_tools.vocabulary.grammar.syntax import (
    MOST_NESTING,
    Expansion,
    Garbage,
    Reference,
    Rule,
    Tag,
    Word,
    leading_to,
)

START, END, KEYS_START = 0, 1, 2
MOST_SIZE = 1_500_000  # phonemes, with every rule written out wherever it is used
MOST_JUMPS = 250  # from one state
_JUMP_SIZE = 4  # in phonemes: a jump, bracket or reference is about this much work
_FEW_JUMPS = 8


class Step(NamedTuple):
    """An arc that reads a word."""

    word: Word | Garbage
    target: int
    cost: int
    depth: int  # how many tags capture it


class Jump(NamedTuple):
    """An arc that reads nothing."""

    target: int
    cost: int = 0
    tags: tuple[Tag, ...] = ()


@dataclass(slots=True)
class State:
    steps: list[Step] = field(default_factory=list)
    jumps: list[Jump] = field(default_factory=list)


@dataclass(frozen=True)
class WordGraph:
    """A sentence is a jump from START, a step, a jump, and so on to END. Nothing is a dead end.

    Keys have sentences of their own, from KEYS_START, if `jumps` has it.
    """

    steps: dict[int, list[Step]]
    jumps: dict[int, tuple[Jump, ...]]  # the cheapest to each place, that to END first


def build_word_graph(root: Expansion, name: str) -> WordGraph:
    """`name` is the grammar's, for messages."""
    builder = _Builder(name)
    builder.expand(root, START)
    if builder.has_keys:
        builder.expand(root, KEYS_START)
    builder.drop_dead_ends()
    builder.shorten_jumps()
    return builder.finish()


class _Builder:
    def __init__(self, name: str) -> None:
        self._name = name
        self.has_keys = False
        self._states = [State(), State(), State()]
        self._size = 0
        # A rule is written out once for each state that follows it, so right recursion is a loop.
        self._rule_starts: dict[tuple[Rule, int, int], int] = {}
        self._unwritten: list[tuple[Expansion, int, int, int, tuple[Reference, ...]]] = []
        self._rule_end = END
        self._callers: tuple[Reference, ...] = ()  # those that have something left to do

    def expand(self, root: Expansion, origin: int) -> None:
        self._wants_keys = origin == KEYS_START
        self._rule_starts, self._rule_end, self._callers = {}, END, ()
        self._add(root, origin, END, 0, 0)
        while self._unwritten:
            body, start, self._rule_end, depth, self._callers = self._unwritten.pop()
            self._add(body, start, self._rule_end, 0, depth)

    def _add(self, item: Expansion, start: int, end: int, cost: int, depth: int) -> None:
        """Add the ways through `item`, but no arc into `start` or out of `end`: they are shared."""
        self._grow(_JUMP_SIZE)
        state = self._states[start]
        match item:
            case Word(is_key=is_key) if is_key != self._wants_keys:
                self.has_keys = True
            case Garbage() if self._wants_keys:
                state.jumps.append(Jump(end, cost))
            case Word(forms=forms):
                self._grow(sum(len(word) for form in forms for word in form) - _JUMP_SIZE + 1)
                state.steps.append(Step(item, end, cost, depth))
            case Garbage():
                loop = self._new_state(Jump(end))
                self._states[loop].steps.append(Step(item, loop, 0, depth))
                state.jumps.append(Jump(loop, cost))
            case syntax.Sequence():
                self._add_options(((item, cost),), start, end, depth)
            case syntax.Choice(options):
                self._add_options(tuple((o, c + cost) for o, c in options), start, end, depth)
            case syntax.Repeat(repeated):
                loop = self._new_state()
                state.jumps.append(Jump(loop, cost))
                self._add(repeated, loop, self._new_state(Jump(end), Jump(loop)), 0, depth)
            case syntax.Tagged(tagged, slot, literal):
                depth += literal is None
                tag = Tag(CAPTURE if literal is None else LITERAL, slot, literal or "", depth)
                self._add(tagged, start, self._new_state(Jump(end, 0, (tag,))), cost, depth)
            case syntax.Action(tags):
                state.jumps.append(Jump(end, cost, tags))
            case Reference():
                state.jumps.append(Jump(self._rule_start(item, end, depth), cost))

    def _add_options(
        self, options: tuple[tuple[Expansion, int], ...], start: int, end: int, depth: int
    ) -> None:
        """Options that begin alike share their beginning, or each would take a token.

        It bears the cost of the likeliest of them, and the last item bears the rest.
        """
        after: dict[tuple[int, Expansion], tuple[int, int]] = {}  # a state, and the cost so far
        for option, cost in sorted(options, key=itemgetter(1)):
            items = option.items if isinstance(option, syntax.Sequence) else (option,)
            state, paid = start, 0
            for item in items[:-1]:
                if (shared := after.get((state, item))) is None:
                    shared = after[state, item] = self._new_state(), cost
                    self._add(item, state, shared[0], cost - paid, depth)
                state, paid = shared
            if items:
                self._add(items[-1], state, end, cost - paid, depth)
            else:
                self._states[start].jumps.append(Jump(end, cost))

    def _rule_start(self, reference: Reference, end: int, depth: int) -> int:
        key = reference.rule, end, depth
        if key not in self._rule_starts:
            callers = self._callers
            if end != self._rule_end:
                if any(caller is reference for caller in callers):
                    raise OffhookError(
                        f"{reference.place}: <{reference.rule.name}> leads back here, and a rule "
                        "may only recur at its very end, outside tags and repeats"
                    )
                callers += (reference,)
            if len(callers) > MOST_NESTING or depth > MOST_NESTING:
                raise OffhookError(f"{reference.place}: rules nest more than {MOST_NESTING} deep")
            start = self._rule_starts[key] = self._new_state()
            self._unwritten.append((reference.rule.body, start, end, depth, callers))
        return self._rule_starts[key]

    def _new_state(self, *jumps: Jump) -> int:
        self._states.append(State(jumps=list(jumps)))
        return len(self._states) - 1

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > MOST_SIZE:
            raise OffhookError(
                f"{self._name}: too big: with each rule written out wherever it is used, "
                f"it passes the limit of {MOST_SIZE:,} phonemes"
            )

    def drop_dead_ends(self) -> None:
        links = [
            (source, arc.target)
            for source, state in enumerate(self._states)
            for arcs in (state.steps, state.jumps)
            for arc in arcs
        ]
        alive = leading_to({END}, links)
        for state in self._states:
            state.steps = [step for step in state.steps if step.target in alive]
            state.jumps = [jump for jump in state.jumps if jump.target in alive]

    def shorten_jumps(self) -> None:
        """Bring words into one prefix tree where many rules or optional parts would part them."""
        stepped_to = {step.target for state in self._states for step in state.steps}
        for unreachable in self._absorb(lambda state, target: target not in stepped_to):
            self._states[unreachable] = State()
        self._absorb(lambda state, target: len(state.jumps) > _FEW_JUMPS)

    def _absorb(self, wanted: Callable[[State, int], bool]) -> set[int]:
        """Replace the only jump to a state by that state's own arcs, and give those states."""
        arrivals = Counter(jump.target for state in self._states for jump in state.jumps)
        arrivals[END] += 2
        absorbed = set()
        for number, state in enumerate(self._states):
            if number in absorbed:
                continue
            kept, pending = [], state.jumps[::-1]
            while pending:
                jump = pending.pop()
                target, cost = jump.target, jump.cost
                if (
                    jump.tags
                    or arrivals[target] > 1
                    or target <= number
                    or not wanted(state, target)
                ):
                    kept.append(jump)
                    continue
                absorbed.add(target)
                inner = self._states[target]
                state.steps += [step._replace(cost=step.cost + cost) for step in inner.steps]
                pending += [j._replace(cost=j.cost + cost) for j in reversed(inner.jumps)]
            state.jumps = kept
        return absorbed

    def finish(self) -> WordGraph:
        graph = WordGraph({}, {})
        speech, keys = self._states[START], self._states[KEYS_START]
        pending = [START] + [KEYS_START] * bool(keys.steps or keys.jumps)
        if not (speech.steps or speech.jumps):  # it is for keys alone
            speech.jumps.append(Jump(END))
        while pending:
            source = pending.pop()
            if source not in graph.jumps:
                graph.jumps[source] = self._closure(source)
                for jump in graph.jumps[source]:
                    if jump.target not in graph.steps and jump.target != END:
                        graph.steps[jump.target] = self._states[jump.target].steps
                        pending += [step.target for step in graph.steps[jump.target]]
        if not any(isinstance(s.word, Word) for steps in graph.steps.values() for s in steps):
            raise OffhookError(f"{self._name}: there is no sentence that a caller could finish")
        if all(jump.target == END for jump in graph.jumps.get(KEYS_START, ())):
            graph.jumps.pop(KEYS_START, None)
        return graph

    def _closure(self, source: int) -> tuple[Jump, ...]:
        """The cheapest run of jumps to each state that reads a word or ends the sentence."""
        found: list[Jump] = []
        seen = set()
        order = 0  # so that, of equally cheap runs, the first one written wins
        heap = [(0, order, Jump(source))]
        while heap:
            _, _, run = heapq.heappop(heap)
            if run.target in seen:
                continue
            seen.add(run.target)
            state = self._states[run.target]
            if state.steps or run.target == END:
                found.append(run)
            self._grow(len(state.jumps))
            if max(len(found), len(run.tags)) > MOST_JUMPS:
                raise OffhookError(
                    f"{self._name}: more than {MOST_JUMPS} optional parts, repeats or tags "
                    "can follow one word"
                )
            for target, cost, tags in state.jumps:
                order += 1
                longer = Jump(target, run.cost + cost, run.tags + tags)
                heapq.heappush(heap, (longer.cost, order, longer))
        return tuple(sorted(found, key=lambda jump: (jump.target != END, jump.target)))
