"""Whether a passage itself praises or blames. The valence of its whole post may be another."""

from ugcmill.classify.features.lexicon_features import SUBJECTS, valence_cues
from ugcmill.classify.features.preprocess import read

_WEIGHTS = {"delight": 2, "praise": 1, "blame": -1, "disgust": -2}
_WEIGHTS |= {f"not {kind}": -1 if weight > 0 else 0 for kind, weight in _WEIGHTS.items()}


def tone(text: str) -> int:
    """From -2 to +2, by word lists for English and German. One mild word gives -1 or +1."""
    cues = valence_cues(read(text, SUBJECTS["valence"].lists()))
    return max(-2, min(2, sum(_WEIGHTS.get(cue.name, 0) for cue in cues)))
