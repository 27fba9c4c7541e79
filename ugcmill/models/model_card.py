"""A model's card in words."""

import textwrap

from ugcmill.classify.methods.text_scorer import TextScorer
from ugcmill.classify.model import Model, Role
from ugcmill.core.errors import UsageError

_FIGURES = {"auc": "AUC", "g_mean": "g-mean", "macro_f1": "macro F1"}


def card_text(model: Model, *, brief: bool = False) -> str:
    """Write a model's card. With `brief`, only its first source: the user's own."""
    card = model.card
    sources = [
        "; ".join(filter(None, [f"{each.name}: {each.rows:,} rows", each.credit, each.licence]))
        for each in card.sources[: 1 if brief else None]
    ]
    quality = [
        f"{each.on} ({each.rows:,} rows): "
        + ", ".join(
            f"{_FIGURES.get(name, name.replace('_', ' '))} {value:.3f}"
            for name, value in each.figures.items()
        )
        for each in card.quality
    ]
    rule = f'"{card.positive}" from a score of 0.5, else "{card.negative}"'
    if card.role == Role.VALENCE:
        rule = f'"{card.negative}" from -2 to -0.5, "{card.positive}" from 0.5 to 2, else "neutral"'
    fields = {
        "Model": [model.id],
        "Method": [card.method],
        "Labels": [rule],
        "Languages": [", ".join(card.languages) or "unknown"],
        "Licence": [card.licence or "not stated"],
        "Quality": quality or ["not measured"],
        "Data": sources,
    }
    if isinstance(model.scorer, TextScorer):
        how = "any of" if model.scorer.multiple else "one of"
        labels = f"{how}, as the tag {model.scorer.tag}: {', '.join(model.scorer.labels)}"
        fields["Labels"] = textwrap.wrap(labels, 85)
    return "\n".join(
        f"{'' if at else name:<11}{line}"
        for name, lines in fields.items()
        for at, line in enumerate(lines)
    )


def kept_terms(model: Model) -> list[str]:
    """List the terms that a model of the UGC paper kept."""
    from ugcmill.classify.papers.kernel_svm import KernelScorer

    if not isinstance(model.scorer, KernelScorer):
        raise UsageError("--terms is for a model of dft, dfpr, chi2, ig, at-linear or at-rbf.")
    return model.scorer.vocabulary
