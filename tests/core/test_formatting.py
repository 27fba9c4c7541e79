import json
from pathlib import PureWindowsPath

import pytest

from ugcmill.core.formatting import json_line, shell_word


@pytest.mark.parametrize(
    ("word", "posix", "windows"),
    [
        ("my/corpus", "my/corpus", "my/corpus"),
        (PureWindowsPath("C:/data/corpus"), r"'C:\data\corpus'", r"C:\data\corpus"),
        (r"C:\My Data\R&D", r"'C:\My Data\R&D'", r'"C:\My Data\R&D"'),
        ("My Data\\", "'My Data\\'", r'"My Data\\"'),
        ('"battery life" OR lid*', """'"battery life" OR lid*'""", '"""battery life"" OR lid*"'),
        ("", "''", '""'),
    ],
)
def test_a_word_is_quoted_for_the_users_shell(word, posix, windows):
    assert (shell_word(word, "linux"), shell_word(word, "win32")) == (posix, windows)


def test_a_line_of_json_is_one_line_for_any_reader():
    value = {"text": "a\u2028b\u2029c\x85d\x1b[0m\u202e é\n"}
    line = json_line(value)
    assert line.isprintable() and "é" in line and json.loads(line) == value
