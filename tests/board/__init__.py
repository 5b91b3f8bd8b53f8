"""Images, updates, and the firmware on real MicroPython under QEMU."""
