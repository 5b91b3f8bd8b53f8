"""Reads a compiled list back, so that a packed file and its overrides are judged as they are."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from offhook import directory, tree
from offhook.blob import Blob
from offhook.model import COST_PER_NAT
from offhook.vocabulary import Vocabulary
from offhook_tools.lexicon.lexicon import SpokenForm
from offhook_tools.vocabulary.lists.entry import Entry, Listing, Name


def unpack_list(vocabulary: Vocabulary) -> list[Entry]:
    """A person's forms are those of their whole name, without nicknames or halves."""
    blob, has_people = vocabulary.blob, vocabulary.has_people
    forms = _linked_forms(vocabulary, tree.ROOT)
    forms.pop(vocabulary.layout[tree.OPERATOR], None)
    firsts = _linked_forms(vocabulary, tree.FIRST_NAMES)
    departments = _linked_forms(vocabulary, tree.DEPARTMENTS)

    @cache
    def name(address: int) -> Name | None:
        # A department's shortest form has no "in" before it.
        bare = (
            [(min((one for (one,) in departments[address]), key=len)[::-1],)]
            if address in departments
            else []
        )
        said = tuple(firsts.get(address, bare))
        return Name(tree.read_entry(blob, address)[1], said) if address else None

    entries = []
    for address, said in sorted(forms.items()):
        cost, text, value = tree.read_entry(blob, address)
        listing = None
        if has_people:
            title, first, surname, department = (
                name(directory.link(blob.data, blob.pieces, address, field))
                for _, field in directory.SLOTS
            )
            surname = surname and Name(surname.text, tuple(said))
            listing = Listing(title, first, surname, department)
            text = directory.Person(vocabulary, address, b"", 0).text
            if first and first.forms:
                said = [start + end for start in first.forms for end in said]
        entries.append(Entry(text, tuple(said), value, math.exp(-cost / COST_PER_NAT), listing))
    return entries


def spoken_texts(vocabulary: Vocabulary) -> Iterator[tuple[str, tuple[SpokenForm, ...]]]:
    """Each text that a result may hold, with the forms that the list has for it; a title has none.

    For people with both names, those are the names and not the whole.
    """
    seen = set()
    for entry in unpack_list(vocabulary):
        names = [one for one in (entry.listing or Listing())[:4] if isinstance(one, Name)]
        is_whole = not entry.listing or entry.text != " ".join(
            one.text for one in (entry.listing.first, entry.listing.surname) if one
        )
        for name in names + [Name(entry.text, entry.forms)] * is_whole:
            if name.text not in seen:
                seen.add(name.text)
                yield name.text, name.forms


def _linked_forms(vocabulary: Vocabulary, field: int) -> dict[int, list[SpokenForm]]:
    """By the address of an entry or a name, the forms in one tree that say it exactly."""
    blob, forms = vocabulary.blob, defaultdict(list)
    for form, target in _leaves(blob, vocabulary.layout[field]):
        items = [target]
        if vocabulary.has_people:
            count = directory.size(blob.data, blob.pieces, target)
            items = [directory.item(blob.data, blob.pieces, target, at) for at in range(count)]
        for item in items:
            if not item & directory.INEXACT:
                forms[item & tree.ADDRESS_MASK].append(form)
    return dict(forms)


def _leaves(blob: Blob, root: int) -> Iterator[tuple[SpokenForm, int]]:
    data, pieces, node = blob.data, blob.pieces, root
    branches: list[tuple[int, SpokenForm]] = [(tree.entry_of(data, pieces, root), (b"",))]
    while root:
        node = tree.next_node(node)
        while branches and node >= branches[-1][0]:
            branches.pop()
        if not branches:
            break
        word, link = tree.word_at(data, pieces, node), tree.entry_of(data, pieces, node)
        *done, last = branches[-1][1]
        form = (*done, last + bytes([word & tree.PHONEME_MASK]))
        if word & tree.LEAF:
            yield form, link
        else:
            branches.append((link, (*form, b"") if word & tree.WORD_END else form))
