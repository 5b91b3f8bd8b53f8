"""Answers as the JSON that Vosk's clients expect."""

import json
from collections.abc import Mapping
from typing import Any

from offhook_tools.api import Result

UNKNOWN = "[unk]"  # clients wait for text that is not empty
PARTIAL = b'{\n  "partial" : ""\n}'  # spaced as Vosk's, for clients that search the text
MOST_CHOICES = 100  # Asterisk takes 64 KiB in a frame


def reply_to(results: list[Result], has_words: bool, most_alternatives: int) -> bytes:
    """One reply for the answers that ended in one message: nearly always one answer."""
    answers = [result for result in results if result.status != "no-input"]
    reply: dict[str, Any] = {"text": " ".join(map(_text, answers))}
    if answers and has_words:
        reply["result"] = [
            {"conf": one.confidence, "end": one.end, "start": one.start, "word": _text(one)}
            for one in answers
        ]
    only = answers[0] if len(answers) == 1 else None
    if answers:
        reply |= {"status": only.status if only else "several", "sure": bool(only and only.sure)}
    if only:
        choices = [_filled(vars(one)) for one in only.choices[:MOST_CHOICES]]
        reply |= _filled({"value": only.value, "slots": _filled(only.slots), "choices": choices})
    if most_alternatives:
        reply["confidence"] = min((answer.confidence for answer in answers), default=1.0)
        rivals = only.alternatives[1:most_alternatives] if only and only.status == "match" else ()
        reply = {"alternatives": [reply, *(_filled(vars(rival)) for rival in rivals)]}
    return encode(reply)


def encode(reply: dict[str, Any]) -> bytes:
    """FreeSWITCH's client drops a reply that holds `""`, and takes `"partial"` for a partial."""
    text = json.dumps(reply, indent=2, separators=(",", " : "), sort_keys=True)
    text = text.replace("\\\\", "\\u005c").replace('\\"', "\\u0022")
    return text.replace('"partial"', '"\\u0070artial"').encode()


def _text(answer: Result) -> str:
    """Some clients pass on nothing else, so it never picks one of several that sound alike."""
    texts = {choice.text for choice in answer.choices} or {answer.text}
    return (texts.pop() if len(texts) == 1 else "") or UNKNOWN


def _filled(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in ("", {}, [])}
