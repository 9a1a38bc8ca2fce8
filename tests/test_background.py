import threading

import pytest

from pythia.background import meanwhile


def test_the_work_goes_on_while_the_caller_waits_for_something_else():
    begun = threading.Event()
    with meanwhile(lambda number: begun.set() or 2 * number, [1, 2, 3]) as doubled:
        assert begun.wait(10)
        assert list(doubled) == [2, 4, 6]


def test_a_stop_does_not_wait_for_work_that_has_not_begun():
    done = []

    def work(number):
        threading.Event().wait(0.05)
        done.append(number)

    with pytest.raises(KeyboardInterrupt), meanwhile(work, range(200)):
        raise KeyboardInterrupt
    assert len(done) < 200
