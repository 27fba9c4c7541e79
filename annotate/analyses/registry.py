"""The analyses that `annotate` knows by name."""

from collections.abc import Callable
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name

from ugcmill.annotate.analyses.base import Analysis
from ugcmill.annotate.analyses.models import (
    DEFAULT_MODELS,
    FLAG_MODELS,
    ModelAnalysis,
    analysis_name,
    own_model,
    own_models,
)
from ugcmill.annotate.vectors import uses_encoder
from ugcmill.classify.model_file import shipped_names
from ugcmill.core.annotations import AnalysisKind
from ugcmill.core.errors import UsageError
from ugcmill.core.query import require_choice
from ugcmill.core.settings import FILE_NAME
from ugcmill.storage.annotations import all_analyses
from ugcmill.storage.store import Store

ENTRY_POINTS = "ugcmill.analyses"  # the group in which other packages add to ANALYSES
# Each names a function that takes the corpus and gives the analysis.
ANALYSES: dict[str, str] = {
    "relevance": "ugcmill.annotate.analyses.relevance:RelevanceAnalysis",
    "themes": "ugcmill.annotate.analyses.themes:Themes",
    "valence": "ugcmill.annotate.analyses.sentiment:load",
}


def registered() -> dict[str, str]:
    """List our analyses and those of installed packages."""
    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)} | ANALYSES


def load_analysis(corpus: Store, name: str) -> Analysis:
    """Load a registered analysis, or else the shipped model or model file of that name."""
    if place := registered().get(name):
        analysis: Analysis = resolve_name(place)(corpus)
        return analysis
    scoring = _model(corpus, name, lambda: uses_encoder(corpus))
    if not _gives_tags(scoring):
        return scoring
    if scoring.info.name in (*DEFAULT_MODELS, *registered()):
        raise UsageError(
            f'{name}: "{scoring.info.name}" names an analysis of ours. Rename the file.'
        )
    from ugcmill.annotate.analyses.tags import TagAnalysis

    return TagAnalysis(scoring.info.name, scoring.model)


def usual_analyses(corpus: Store) -> list[str]:
    """List the defaults and those applied before. The corpus's own file of a name comes first."""
    with corpus.database.read() as connection:
        applied = [info.name for info in all_analyses(connection)]
    named = [*DEFAULT_MODELS, *filter(registered().__contains__, applied)]
    files = (own_model(corpus.folder, name) for name in (*DEFAULT_MODELS, *applied))
    own = {file.stem: str(file) for file in files if file.is_file()}
    return list(({name: name for name in named} | own).values())


def flag_analyses(corpus: Store, *, encoder: bool) -> list[Analysis]:
    """Load the models with which plain `annotate` flags, and own ones that have rules."""
    ruled = (own_model(corpus.folder, name) for name in corpus.settings.moderation.models)
    sources = [*usual_analyses(corpus), *(str(file) for file in ruled if file.is_file())]
    models = [source for source in dict.fromkeys(sources) if source not in registered()]
    loaded = [_model(corpus, source, lambda: encoder) for source in models]
    return [one for one in loaded if one.info.kind == AnalysisKind.FLAG and not _gives_tags(one)]


def _gives_tags(analysis: ModelAnalysis) -> bool:
    return analysis.model.card.method.startswith("text")


def _model(corpus: Store, source: str, has_encoder: Callable[[], bool]) -> ModelAnalysis:
    """Load a model. A shipped one gives way to its -embeddings variant, under the same name."""
    name = analysis_name(Path(source).stem)
    _check_rule_names(corpus, name)
    if source in FLAG_MODELS and f"{source}-embeddings" in shipped_names() and has_encoder():
        source = f"{source}-embeddings"
    return ModelAnalysis(source, corpus.settings.moderation.rules(name), name)


def _check_rule_names(corpus: Store, loading: str) -> None:
    """Refuse rules under a misspelt model name, which would silently do nothing."""
    if named := corpus.settings.moderation.models.keys() - {*FLAG_MODELS, loading}:
        with corpus.database.read() as connection:
            known = [info.name for info in all_analyses(connection, AnalysisKind.FLAG)]
        known += [analysis_name(file.stem) for file in own_models(corpus.folder)]
        for name in sorted(named):
            require_choice(f"{FILE_NAME}: rules for", name, sorted({*FLAG_MODELS, *known}))
