from loopdeck.core import text


def test_printable_keeps_text_and_disarms_the_rest():
    assert text.printable("[b]日本\u00a0👩\u200d💻") == "[b]日本\u00a0👩\u200d💻"
    assert text.printable("a\r\nb\x1b[2J\x9b\u202e\ud800") == "a  b�[2J���"


def test_times_round_into_the_next_unit():
    durations = [text.duration(seconds) for seconds in (-1, 0.44, 9.96, 59.6, 187)]
    assert durations == ["0.0s", "0.4s", "10s", "1m 00s", "3m 07s"]
    ages = [text.age(seconds) for seconds in (-5, 59.9, 60, 7500, 3 * 86400)]
    assert ages == ["0s", "59s", "1m", "2h 05m", "3d"]


def test_long_things_are_cut_short():
    assert [text.shorten("one two", limit) for limit in (7, 5)] == ["one two", "one…"]
    assert [text.some(names) for names in ("abc", "abcde")] == ["a, b, c", "a, b, c and 2 more"]
