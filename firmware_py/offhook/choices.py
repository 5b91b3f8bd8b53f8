"""The entries that an answer fits equally. Any number of them take the same memory."""

from offhook.result import Hypothesis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator


class Choices:
    """Has a length, and is read from the list's file each time that it is iterated."""

    _count = -1
    _all: "list[Hypothesis] | None" = None  # kept if `first` found them to be few

    def __init__(
        self, entries: "Callable[[], Iterator[int]]", read: "Callable[[int], Hypothesis]"
    ) -> None:
        self.entries = entries  # yields each one's `entry`, which is quicker than reading it
        self._read = read

    def __iter__(self) -> "Iterator[Hypothesis]":
        return map(self._read, self.entries()) if self._all is None else iter(self._all)

    def __len__(self) -> int:
        if self._count < 0:
            self._count = sum(1 for _ in self.entries())
        return self._count

    def first(self, most: int) -> "list[Hypothesis]":
        """To stand for them all among the alternatives."""
        found = []
        for one in self:
            one.namesakes = self
            found.append(one)
            if len(found) == most:
                return found
        self._all, self._count = found[:], len(found)
        return found
