import logging
from math import inf

from negotiator.cycle import Tally
from negotiator.diary import Diary


def test_the_first_match_is_logged_at_once_and_the_next_minutes_together(caplog):
    caplog.set_level(logging.INFO)
    diary = Diary()
    diary.note(Tally(idle_jobs=9), 0.5)
    assert diary.due_at() == inf
    diary.note(Tally(idle_jobs=9, matches=1), 0.5)
    assert diary.due_at() <= 100
    diary.write(100)
    diary.note(Tally(idle_jobs=8, matches=2), 0.25)
    diary.note(Tally(idle_jobs=6, matches=3), 0.125)
    assert diary.due_at() == 160
    diary.write(160)
    assert caplog.messages[1:] == [
        "Made 5 match(es) in 2 cycle(s) of up to 0.250 s. 3 job(s) were left waiting."
    ]
