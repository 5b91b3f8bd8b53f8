"""The voice on the emulated board."""

import numpy as np

from benchmarks.board_voice import speak_on_board
from offhook_tools.voice import Sayer

TEXT = "Did you want Doctor Elizabeth Okonkwo, in Neurology? Her extension is 4008."


def test_it_gives_the_hosts_samples_within_its_budgets(model):
    sayer = Sayer(model)
    spoken = speak_on_board(sayer.voice_file, sayer.saying(TEXT))
    assert np.array_equal(spoken.samples, sayer.samples(sayer.saying(TEXT)))
    assert spoken.busiest_second < 6_000_000  # half of the design's budget
    assert spoken.allocated_bytes == 0
    assert len(sayer.voice_file) < 350_000
