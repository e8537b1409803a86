from daemoncore.signals import signal_words


def test_a_signal_is_named_if_this_machine_knows_it():
    assert list(map(signal_words, (9, 0, 500))) == ["signal 9 (Killed)", "signal 0", "signal 500"]
