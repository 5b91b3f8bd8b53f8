"""Say "lights on" or "lights off". See docs/maker.md."""

from machine import Pin

from offhook.board.microphone import listen

led = Pin("LED", Pin.OUT)

for result in listen():
    print(result.text or "?", result.confidence)
    if result.value == "on":
        led.on()
    elif result.value == "off":
        led.off()
