import pytest

from ugcmill.classify.datasets.cause_rules import read_cause_rules
from ugcmill.core.errors import UgcmillError


@pytest.mark.parametrize(
    ("cause", "comment", "expected"),
    [
        ("Insider Trading", "", ("ramping",)),
        ("spam", "", ("spamming",)),
        ("Racist", "and advertising too", ("flaming", "spamming")),
        ("", "Stop plaguing threads with your downramping", ("ramping",)),
        ("Other", "Flaming? Profanity? Baiting?", ("flaming",)),
        ("Other", "Wrong forum", None),
        ("Duplicate", "", None),
        ("Off-topic", "", ("off topic",)),
        ("", "Please don't", ()),
    ],
)
def test_the_papers_clusters(cause, comment, expected):
    assert read_cause_rules().causes(cause, comment) == expected


def test_a_users_rules_replace_the_settings_they_name(tmp_path):
    path = tmp_path / "causes.toml"
    path.write_text('cluster = false\ndiscard = "Spam"\n[keywords]\nracist = ["Slur"]')
    rules = read_cause_rules(path)
    assert rules.causes("", "used slurs") == ("racist",)
    assert rules.causes("spam", "") is None
    assert rules.causes("other", "") == ("other",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("clusterz = 1", "clusterz"),
        ("[clusters]\nrude = 3", "clusters.rude"),
        ("[clusters]\ndiscard = ['x']", "move discard"),
        ("discard = [", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, message):
    (path := tmp_path / "causes.toml").write_text(content)
    with pytest.raises(UgcmillError, match=message):
        read_cause_rules(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_rules_as_notepad_saves_them(tmp_path, encoding):
    (path := tmp_path / "causes.toml").write_bytes(
        '[keywords]\r\nflaming = "Pöbelei"'.encode(encoding)
    )
    assert read_cause_rules(path).causes("", "Pöbelei") == ("flaming",)
