"""Label the blocks of a page as UGC or editorial, from their structure and their voice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ugcmill.classify.model import Model, probability
from ugcmill.classify.model_file import load_model
from ugcmill.core.errors import UgcmillError
from ugcmill.core.records import BY_STRUCTURE, Block, Kind, Label

POST_LOG_ODDS = 6.0  # what being found as a post says, before its text is read
PASSAGE = 400  # characters: about what a model is trained on
PASSAGES = 6  # read of a page's main text


@dataclass(frozen=True, slots=True)
class Labeller:
    model: Model

    def label(self, blocks: Sequence[Block]) -> list[Block]:
        """The blocks of one page, in order, with `label`, `ugc_score` and `model` set."""
        judged = [block for block in blocks if self._knows(block)]
        posts = [block.own_text[:PASSAGE] for block in judged if block.kind != Kind.TEXT]
        main_text = " ".join(block.own_text for block in judged if block.kind == Kind.TEXT)
        post_scores = iter(probability(self.model.scorer.log_odds(posts) + POST_LOG_ODDS))
        main_score = self._pooled_score(main_text) if main_text else 0.0

        def labelled(block: Block) -> Block:
            is_post = block.kind != Kind.TEXT
            if not self._knows(block):
                label = Label.UGC if is_post and not block.staff else Label.EDITORIAL
                return replace(block, label=label, ugc_score=None, model=BY_STRUCTURE)
            voice = next(post_scores) if is_post else main_score
            score = 0.0 if block.staff else round(float(voice), 4)
            label = Label.UGC if score >= 0.5 else Label.EDITORIAL
            return replace(block, label=label, ugc_score=score, model=self.model.id)

        return [labelled(block) for block in blocks]

    def _pooled_score(self, text: str) -> float:
        """The stretches of a main text share a writer, so they share a score."""
        odds = (self.model.main_text or self.model.scorer).log_odds(spread_passages(text))
        return float(probability(odds.mean(keepdims=True))[0])

    def _knows(self, block: Block) -> bool:
        return block.lang in self.model.card.languages


def spread_passages(text: str) -> list[str]:
    """Passages spread evenly over a text."""
    count = min(PASSAGES, -(-len(text) // PASSAGE))
    starts = np.linspace(0, max(len(text) - PASSAGE, 0), count).astype(int)
    return [text[start : start + PASSAGE] for start in starts]


def load_labeller(model: str) -> Labeller:
    """A labeller for `ugc`, the shipped model, or for the path of a model file."""
    loaded = load_model(model)
    card = loaded.card
    if card.positive != Label.UGC:
        raise UgcmillError(
            f'{model} tells "{card.positive}" from "{card.negative}", so it cannot label UGC. '
            'In corpus.toml, set model to "ugc" or to a model trained on ugc and editorial labels.'
        )
    return Labeller(loaded)
