"""What users have stored names these versions, so neither may change unnoticed."""

from ugcmill.annotate.analyses.sentiment import Sentiment
from ugcmill.classify.features import encoder


def test_the_encoder_keeps_its_version():
    # Users' `text` models refuse an encoder of another version. A change therefore needs a step in
    # CHANGELOG.md that tells them to train again, and a rebuild of every shipped model that uses
    # the encoder. Stored vectors are computed anew.
    assert encoder.version() == "e8f8c211.6d3f196b.1"


def test_the_valence_model_keeps_its_version():
    # Before you change this, add the released version to FORMER_VERSIONS. Otherwise its stored
    # scores pass for those of a user's own model, and are never renewed.
    assert Sentiment(with_encoder=False).info.version == "valence@8df6564b"
