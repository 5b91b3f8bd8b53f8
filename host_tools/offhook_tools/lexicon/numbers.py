"""The ways that people read a number aloud."""

from functools import cached_property
from typing import TYPE_CHECKING

from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.customs import CUSTOMS_FILE, Customs

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

MOST_CARDINAL_DIGITS = 6  # a longer number with no commas is an identifier
MOST_GROUPED_DIGITS = 12


class NumberReader:
    def __init__(self, customs: Customs) -> None:
        self._customs = customs

    def read(self, number: str) -> list[str]:
        """`number` is digits, perhaps with commas between thousands and a decimal point."""
        if not self._customs.language:
            raise OffhookError(
                f"the model has no {CUSTOMS_FILE} that names its language: write {number} in words"
            )
        whole, _, fraction = number.partition(".")
        digits = whole.replace(",", "")
        if fraction:
            ends, point = self._one_by_one(fraction), self._customs.point
            if len(fraction) == 2:  # a price, a time or a room: "three fifteen"
                return self._joined(self.read(whole), [f"{point} {ends[0]}", *self.read(fraction)])
            return self._joined(self.read(whole), [f"{point} {end}" for end in ends])
        if digits != whole and len(digits) <= MOST_GROUPED_DIGITS:
            return self._spelt_out(digits, self._customs.cardinals)
        if digits[0] == "0" or len(digits) > MOST_CARDINAL_DIGITS:
            return self._one_by_one(digits)
        cardinals = self._spelt_out(digits, self._customs.cardinals)
        if (pairs := self._in_pairs(digits)) or len(digits) > 4:
            return [*pairs, *self._one_by_one(digits), *cardinals]
        return [*cardinals, *self._one_by_one(digits)]

    def read_ordinal(self, digits: str) -> list[str]:
        if len(digits) > MOST_CARDINAL_DIGITS:
            return self.read(digits)
        ordinals = self._spelt_out(digits, self._customs.ordinals)
        if self._customs.pairs and len(digits) == 3 and digits[1:] != "00":  # "one twenty-fifth"
            zero = self._customs.pairs["zero"] if digits[1] == "0" else ""
            tail = self.read_ordinal(digits[1:])[0]
            ordinals.append(f"{self._cardinal(digits[0])} {zero} {tail}")
        return ordinals

    def read_quantity(self, number: str) -> list[str]:
        """An amount, which unlike a room's number is not read a digit at a time."""
        whole, _, fraction = number.replace(",", "").partition(".")
        whole = whole.lstrip("0") or "0"
        if len(whole) > MOST_GROUPED_DIGITS:
            return self.read(whole + (fraction and f".{fraction}"))
        wholes = self._spelt_out(whole, self._customs.cardinals) + self._in_pairs(whole)
        if not fraction:
            return list(dict.fromkeys(wholes))
        ends = [f"{self._customs.point} {end}" for end in self._one_by_one(fraction)]
        starts = ["", *self._one_by_one(whole)] if whole == "0" else wholes
        return list(dict.fromkeys(self._joined(starts, ends)))

    def read_pair(self, digits: str) -> list[str]:
        """Two digits that follow others, as in "nine oh five"."""
        zero = self._customs.pairs.get("zero", "") if digits.startswith("0") else ""
        return [f"{zero} {self._cardinal(digits)}"]

    def _one_by_one(self, digits: str) -> list[str]:
        return [
            " ".join(zero if digit == "0" else self._cardinal(digit) for digit in digits)
            for zero in self._customs.zeros or [self._cardinal("0")]
        ]

    def _in_pairs(self, digits: str) -> list[str]:
        pairs, head, tail = self._customs.pairs, digits[:-2], digits[-2:]
        if not pairs or len(digits) not in (3, 4) or digits.endswith("000"):
            return []
        if tail == "00":
            return [f"{self._cardinal(head)} {pairs['hundred']}"]
        return self._joined([self._cardinal(head)], self.read_pair(tail))

    def _cardinal(self, digits: str) -> str:
        return self._spelt_out(digits, self._customs.cardinals[:1])[0]

    def _spelt_out(self, digits: str, rule_sets: list[str]) -> list[str]:
        from unicode_rbnf.engine import RbnfError

        try:
            ways = [self._engine.format_number(int(digits), ruleset_names=[r]) for r in rule_sets]
        except (RbnfError, ValueError) as error:
            raise OffhookError(f"{CUSTOMS_FILE} cannot read {digits} aloud: {error}") from error
        plain = [way.text.lower().replace("-", " ").replace(",", "") for way in ways]
        return plain + [
            other + way.removeprefix(opening)
            for way in plain
            for opening, other in self._customs.number_openings.items()
            if way.startswith(opening)
        ]

    @staticmethod
    def _joined(starts: list[str], ends: list[str]) -> list[str]:
        return [f"{start} {end}" for start in starts for end in ends]

    @cached_property
    def _engine(self) -> RbnfEngine:
        from unicode_rbnf import RbnfEngine  # most lists have no numbers

        return RbnfEngine.for_language(self._customs.language)
