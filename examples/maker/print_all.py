"""What a board with only a microphone runs unless it is given a main.py."""

from offhook.board.microphone import listen

print("listening")
for result in listen():
    heard = result.text or " or ".join(one.text for one in result.sound_alikes() if result.choices)
    print(heard or "?", f"({result.confidence // 10}%)", result.value)
