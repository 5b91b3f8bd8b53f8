"""Telling apart entries that the caller's words fit equally: what to ask, and how to say each."""

from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from offhook.call import Call
    from offhook.choices import Choices
    from offhook.result import Hypothesis

    Slots = dict[str, str]


FIELDS = ("first", "surname", "department")  # those that callers know best come first
_MOST_GROUPS = const(2)
_PLAUSIBLE_COST = const(72)  # over the first candidate's, in eighths of a nat
_MOST_SAMPLED = const(20)  # which bounds the time and the memory that a question takes
_MOST_SOUNDED = const(4)  # among more, a few spellings that sound alike change nothing


def groups(
    candidates: "list[Hypothesis]", refused: "list[int]"
) -> "list[tuple[Hypothesis, list[Hypothesis]]]":
    """The likeliest few that sound unlike each other, each with the entries that it stands for."""
    found: list[tuple[Hypothesis, list[Hypothesis]]] = []
    for candidate in candidates:
        is_close = candidate.cost - candidates[0].cost <= _PLAUSIBLE_COST
        is_new = not any(candidate.sounds_like(heard) for heard, _ in found)
        if is_close and is_new and len(found) < _MOST_GROUPS:
            alike = candidate.namesakes or [one for one in candidates if one.sounds_like(candidate)]
            people = _sample(alike, refused)
            if people:
                is_one = len(people) == len(alike) and all(candidate.means(one) for one in people)
                found.append((candidate, people[:1] if is_one else people))
    return found


def _sample(choices: "Choices | list[Hypothesis]", refused: "list[int]") -> "list[Hypothesis]":
    """Those that are not refused: all if they are few, and otherwise some from end to end."""
    stride = len(choices) // _MOST_SAMPLED + 1
    some = [one for at, one in enumerate(choices) if at % stride == 0 and one.entry not in refused]
    return [one for one in some if one.value or not is_operator(one)]


def is_operator(heard: "Hypothesis") -> bool:
    return "command" in heard.slots


def best_field(call: "Call", people: "list[Slots]", asked: "list[str]") -> "str | None":
    """The one whose answer would leave the fewest people, on average. None if none would help."""
    best, fewest = None, len(people) ** 2
    for field in FIELDS:
        if field not in asked:
            counts: dict[object, int] = {}
            left = 0
            for person in people:
                text = person.get(field)
                if text:
                    sound = tuple(call.speak(text)) if len(people) <= _MOST_SOUNDED else text
                    counts[sound] = counts.get(sound, 0) + 1
                else:  # there is no saying a blank
                    left += len(people)
            left += sum([count * count for count in counts.values()])
            if left * 4 < fewest * (3 if best else 4):  # a later field must be clearly better
                best, fewest = field, left
    return best


def shared_name(people: "list[Slots]") -> str:
    """The first name and the surname, as far as all have the same."""
    names = [{person.get(field, "") for person in people} for field in FIELDS[:2]]
    return " ".join([each.pop() for each in names if len(each) == 1]).strip()


def name_of(call: "Call", entry: "Hypothesis") -> "list[str | bytes]":
    recording, slots = "entries/" + entry.value, entry.slots
    if call.has_prompt(recording):
        return [recording]
    parts = [slots.get(field, "") for field in ("title", "first", "surname")]
    if entry.text != " ".join(parts[1:]).strip():  # it has a text of its own, or is no person
        parts = [entry.text]
    return [sound for part in parts if part for sound in call.speak(part)]


def details(call: "Call", entry: "Hypothesis", others: "list[Hypothesis]") -> "list[str | bytes]":
    """As little as sets an entry apart from those of `others` that sound the same."""
    prompt: list[str | bytes] = []
    twins, slots = [one for one in others if one.entry != entry.entry], entry.slots
    if twins and slots:
        sound = call.speak(entry.text)
        twins = [one for one in twins if call.speak(one.text) == sound]
    department = slots.get("department")
    closer = [one for one in twins if one.slots.get("department") == department]
    if department and len(closer) < len(twins):
        prompt, twins = prompt + [",", "in"] + call.speak(department), closer
    for word in reversed(entry.text.split()):
        closer = [one for one in twins if word in one.text.split()]
        if len(closer) < len(twins):
            prompt, twins = prompt + [",", "spelled"] + call.spell(word), closer
    if twins and entry.value:
        prompt = prompt + [",", "extension"] + call.speak(entry.value)
    return prompt
