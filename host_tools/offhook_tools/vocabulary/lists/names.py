"""The other ways that callers ask for a directory's entry: in another order, or with less."""

import re

from offhook_tools.lexicon.customs import Customs

_ASIDE = re.compile(r"\([^()]*\)")
_NICKNAME = re.compile(
    r"""(?P<given>[^,(]+?) (?P<mark>[("“„«'‘])(?P<nickname>[^\W\d][\w. '’-]+?)[)"”“»'’] """
    r"(?P<rest>[^\W\d].*)"
)
_INITIAL = re.compile(r"[^\W\d]\.")
_TAIL = re.compile(r" [-–—] | \(|$")


def arrangements(text: str, customs: Customs) -> list[str]:
    """Give the text, "First Last" for "Last, First", either name of a nickname, and each bare."""
    orders = [text, *_turned(text, customs)] if "," in text else [text]
    orders += [name for order in orders for name in _by_either_name(order, customs)]
    return list(dict.fromkeys(orders + [_bare(order, customs) for order in orders]))


def _turned(text: str, customs: Customs) -> list[str]:
    name = _TAIL.split(text, maxsplit=1)[0]
    parts = name.split(", " if ", " in name or any(map(str.isdigit, name)) else ",")
    if len(parts) < 2 or not all(_key(part) in customs.suffixes for part in parts[2:]):
        return []
    given, suffixes = parts[1].split(), parts[2:]
    while given and _key(given[-1]) in customs.suffixes:
        suffixes.insert(0, given.pop())
    return [" ".join([*given, parts[0], *suffixes]) + text[len(name) :]] if given else []


def _by_either_name(text: str, customs: Customs) -> list[str]:
    """Give "Robert Smith" and "Bob Smith" for `Robert "Bob" Smith` or `Robert (Bob) Smith`."""
    if not (found := _NICKNAME.fullmatch(text)):
        return []
    given, rest = found["given"].split(), found["rest"]
    title = given[:1] if len(given) > 1 and _key(given[0]) in customs.titles else []
    names = [word for word in given[len(title) :] if not _INITIAL.fullmatch(word)]
    # Brackets also hold other things: "Jane Smith (Sales) London".
    if len(names) > (1 if found["mark"] == "(" else 2) or _key(rest) in customs.suffixes:
        return []
    return [" ".join([*given, rest]), " ".join([*title, found["nickname"], rest])]


def _bare(text: str, customs: Customs) -> str:
    """Leave out brackets; and the title, suffixes and middle initials where two words remain."""
    words = _ASIDE.sub(" ", text).split()
    if not any(map(str.isalnum, "".join(words))):
        return text
    if len(words) > 2:
        kept = words[1:] if _key(words[0]) in customs.titles else words[:]
        while kept and _key(kept[-1]) in customs.suffixes:
            kept.pop()
        if kept and len(_key(kept[0])) > 1 and not kept[0].endswith(","):
            kept[1:-1] = [word for word in kept[1:-1] if not _INITIAL.fullmatch(word)]
        if sum(len(_key(word)) > 1 for word in kept) >= 2:
            words = kept
    return " ".join(words)


def _key(word: str) -> str:
    return word.lower().replace(".", "").strip(", ")
