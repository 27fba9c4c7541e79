"""The analyses that `annotate` knows by name."""

from importlib.metadata import entry_points
from pkgutil import resolve_name

from ugcmill.annotate.analyses.base import Analysis
from ugcmill.annotate.analyses.models import SHIPPED_MODERATORS, ModelAnalysis, own_model
from ugcmill.core.errors import UsageError
from ugcmill.storage.annotations import all_analyses
from ugcmill.storage.store import Store

ENTRY_POINTS = "ugcmill.analyses"  # the group in which other packages add to ANALYSES
# Each names a function that takes the corpus and gives the analysis.
ANALYSES: dict[str, str] = {
    "relevance": "ugcmill.annotate.analyses.relevance:RelevanceAnalysis",
    "themes": "ugcmill.annotate.analyses.themes:Themes",
    "valence": "ugcmill.annotate.analyses.sentiment:load",
}
DEFAULTS = SHIPPED_MODERATORS  # what plain `annotate` runs


def registered() -> dict[str, str]:
    """List our analyses and those of installed packages."""
    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)} | ANALYSES


def load_analysis(corpus: Store, name: str) -> Analysis:
    """Load a registered analysis, or else the shipped model or model file of that name."""
    if place := registered().get(name):
        analysis: Analysis = resolve_name(place)(corpus)
        return analysis
    scoring = ModelAnalysis(name)
    if not scoring.model.card.method.startswith("text"):
        return scoring
    if scoring.info.name in (*DEFAULTS, *registered()):
        raise UsageError(
            f'{name}: "{scoring.info.name}" names an analysis of ours. Rename the file.'
        )
    from ugcmill.annotate.analyses.tags import TagAnalysis

    return TagAnalysis(scoring.info.name, scoring.model)


def usual_analyses(corpus: Store) -> list[str]:
    """List the defaults and those applied before. The corpus's own file of a name comes first."""
    with corpus.database.read() as connection:
        applied = [info.name for info in all_analyses(connection)]
    named = [*DEFAULTS, *filter(registered().__contains__, applied)]
    files = (own_model(corpus.folder, name) for name in (*DEFAULTS, *applied))
    own = {file.stem: str(file) for file in files if file.is_file()}
    return list(({name: name for name in named} | own).values())
