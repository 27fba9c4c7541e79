"""Label the blocks of a page as UGC or editorial, from their structure and their voice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ugcmill.classify.model import Model, post_log_odds, probability
from ugcmill.classify.model_file import load_model
from ugcmill.core.annotations import Post
from ugcmill.core.errors import UgcmillError
from ugcmill.core.records import BY_STRUCTURE, Block, Kind, Label

if TYPE_CHECKING:
    from ugcmill.core.settings import Settings

POST_LOG_ODDS = 6.0  # what being found as a post says, before its text is read
PASSAGE = 400  # characters: about what a model is trained on
PASSAGES = 6  # read of a page's main text
ENCODED_PASSAGES = 3
SMALL, WITH_ENCODER = "ugc", "ugc-embeddings"
MAIN_LANGUAGES = ("de", "en", "fi", "fr", "sv")  # in which the small model learnt from the open web
UNSURE = 0.2  # in those, the encoder decides a main text whose score is this far from 0 and 1


@dataclass(frozen=True, slots=True)
class Labeller:
    model: Model
    asks_encoder: bool = False  # about the main texts that `model` is unsure of or cannot judge

    def label(self, blocks: Sequence[Block]) -> list[Block]:
        """Give the blocks of one page, in order, with `label`, `ugc_score` and `model` set."""
        texts = [block for block in blocks if block.kind == Kind.TEXT]
        posts = [block for block in blocks if block.kind != Kind.TEXT and self._knows(block)]
        odds = self.model.scorer.log_odds([post.own_text[:PASSAGE] for post in posts])
        post_scores, (judge, main_score) = (
            iter(probability(odds + POST_LOG_ODDS)),
            self._main(texts),
        )

        def labelled(block: Block) -> Block:
            is_post = block.kind != Kind.TEXT
            model = self.model if is_post else judge
            if block.lang not in model.card.languages:
                label = Label.UGC if is_post and not block.staff else Label.EDITORIAL
                return replace(block, label=label, ugc_score=None, model=BY_STRUCTURE)
            voice = next(post_scores) if is_post else main_score
            score = 0.0 if block.staff else round(float(voice), 4)
            label = Label.UGC if score >= 0.5 else Label.EDITORIAL
            return replace(block, label=label, ugc_score=score, model=model.id)

        return [labelled(block) for block in blocks]

    def _main(self, texts: Sequence[Block]) -> tuple[Model, float]:
        """Score a page's main text, and say which model did."""
        score = _pooled_score(self.model, texts, PASSAGES)
        if self.asks_encoder and texts:
            is_sure = not UNSURE < score < 1 - UNSURE
            if not (is_sure and _longest(texts).lang in MAIN_LANGUAGES) and (large := _large()):
                return large, _pooled_score(large, texts, ENCODED_PASSAGES)
        return self.model, score

    def _knows(self, block: Block) -> bool:
        return block.lang in self.model.card.languages


def _longest(blocks: Sequence[Block]) -> Block:
    return max(blocks, key=lambda block: len(block.own_text))


def _pooled_score(model: Model, texts: Sequence[Block], most: int) -> float:
    """Give the stretches of a main text one score, since they share a writer."""
    known = [block for block in texts if block.lang in model.card.languages]
    if not (text := " ".join(block.own_text for block in known)):
        return 0.0
    passages = [Post(each, _longest(known).lang) for each in spread_passages(text, most)]
    odds = post_log_odds(model.main_text or model.scorer, passages)
    return float(probability(odds.mean(keepdims=True))[0])


@cache
def _large() -> Model | None:
    """Load it when first needed. A worker on a machine without the encoder does without."""
    from ugcmill.classify.features.encoder_files import prepared_folder

    return load_model(WITH_ENCODER) if prepared_folder() else None


def spread_passages(text: str, most: int = PASSAGES) -> list[str]:
    """Cut passages that are spread evenly over a text."""
    count = min(most, -(-len(text) // PASSAGE))
    starts = np.linspace(0, max(len(text) - PASSAGE, 0), count).astype(int)
    return [text[start : start + PASSAGE] for start in starts]


def labeller_source(settings: "Settings", folder: Path) -> str:
    """Name the model that labels a corpus's blocks: the encoder helps the default one."""
    source = settings.model_source(folder)
    if source == WITH_ENCODER or (source == SMALL and settings.embeddings):
        from ugcmill.classify.features.encoder import is_usable

        wanted = settings.model_copy(update={"embeddings": settings.embeddings or True})
        return WITH_ENCODER if is_usable(wanted, folder, download=source != SMALL) else SMALL
    return source


def load_labeller(model: str) -> Labeller:
    """Load a labeller by the name of a shipped model, or the path of a model file."""
    if model == WITH_ENCODER:
        return Labeller(load_model(SMALL), asks_encoder=True)
    loaded = load_model(model)
    card = loaded.card
    if card.positive != Label.UGC:
        raise UgcmillError(
            f'{model} tells "{card.positive}" from "{card.negative}", so it cannot label UGC. '
            'In corpus.toml, set model to "ugc" or to a model trained on ugc and editorial labels.'
        )
    return Labeller(loaded)
