"""From the tags that people gave to a model that tags the rest."""

from dataclasses import replace
from pathlib import Path

from ugcmill.annotate.analyses.models import own_model
from ugcmill.annotate.datasets.tagged import tagged_rows
from ugcmill.classify.datasets.examples import Data
from ugcmill.core.tags import YES, tag_name
from ugcmill.models.methods import NO_SETTINGS, TEXT, estimator_for
from ugcmill.models.train import Trained, train_on
from ugcmill.storage.store import Store


def tag_model(folder: Path, name: str) -> Path:
    """Say where a corpus keeps the model that it has learnt for a tag."""
    return own_model(folder, f"tag-{tag_name(name)}")


def learn_tag(corpus: Store, name: str) -> Trained:
    """Train `text` on the posts that have this tag by hand or from a gold set."""
    rows, notes = tagged_rows(corpus, tag_name(name))
    has_yes = any(item.label == YES for item in rows.items)
    labelled = rows.many_labelled() or rows.labelled(YES if has_yes else None)
    data = Data(rows.name, corpus.folder)
    estimator = estimator_for(TEXT, data, NO_SETTINGS, start=None, embeddings=False)
    labelled = replace(labelled, notes=notes + labelled.notes)
    return train_on(TEXT, estimator, labelled, data, tag_model(corpus.folder, name))
