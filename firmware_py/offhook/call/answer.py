"""What comes of a question."""

from offhook.result import NO_INPUT, NO_MATCH, Result, Settings
from offhook.vocabulary import Vocabulary

__all__ = ["HANG_UP", "KEYS", "NO_INPUT", "NO_MATCH", "SPEECH", "Answer"]

SPEECH, KEYS, HANG_UP = "speech", "keys", "hang-up"


class Answer:
    def __init__(self, status: str, source: str = "", keys: str = "") -> None:
        self.status = status
        self.source = source  # "speech", "tones" or "messages"; empty if nothing came
        self.text = self.value = keys
        self.confidence = 1000 if keys else 0  # in thousandths
        self.is_sure = bool(keys)  # if not, confirm before acting on it
        self.result = Result(NO_INPUT, [])  # of speech: its slots, alternatives and sound-alikes
        self.choices = self.result.choices  # all that the words fit, if that is several
        self.is_secret = False  # it is kept out of the log
        self.number = 0  # how many of this call's answers came before it


def spoken_answer(result: Result) -> Answer:
    if result.status == NO_INPUT:
        return Answer(NO_INPUT)
    answer = Answer(NO_MATCH if result.status == NO_MATCH else SPEECH, SPEECH)
    if answer.status == SPEECH:  # of several, it is the first to confirm
        answer.text, answer.value = result.alternatives[0].text, result.alternatives[0].value
    answer.confidence, answer.is_sure = result.confidence, result.sure
    answer.result, answer.choices = result, result.choices
    return answer


def fit_keys(answer: Answer, grammar: Vocabulary, settings: Settings) -> None:
    """Give keys the value that the grammar reads in them, if it takes keys at all."""
    from offhook.keyed import read_keys, takes_keys  # a kiosk of lists never loads it

    if takes_keys(grammar):
        answer.result = read_keys(grammar, answer.text, settings)
        answer.is_sure = answer.result.sure
        if answer.result.sure:
            answer.value = answer.result.value
        elif len(answer.text) > 1:  # a lone key may be the application's own, as 0 for the operator
            answer.status, answer.value, answer.confidence = NO_MATCH, "", 0
