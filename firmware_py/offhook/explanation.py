"""What a list's preselection found, for `Settings.explain`. A board loads it only then."""

from offhook.candidates import LEAF_MASK
from offhook.list_length import RULES
from offhook.list_search import ListSearch


def explain(search: ListSearch) -> "dict[str, object]":
    if not (chosen := search.preselection):
        return {}
    count = chosen.found if search.settings.survey else search.shortlisted
    texts = [search.reader.text_of(chosen.ranked[rank] & LEAF_MASK) for rank in range(count)]
    if not search.settings.survey:
        return {"shortlist": texts}
    return {
        "shortlist": texts[: search.shortlisted],
        "candidates": texts,
        "list_lengths": {rule: search.length.choose(rule, chosen) for rule in RULES},
    }
