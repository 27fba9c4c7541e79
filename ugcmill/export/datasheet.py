"""What goes with an export: where its blocks came from, and what it lacks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from typing import Any, NamedTuple

from ugcmill.core.formats.spreadsheets import visible
from ugcmill.core.outcomes import MEANINGS, Outcome
from ugcmill.core.query import Query
from ugcmill.core.records import BY_STRUCTURE, now
from ugcmill.core.stored_block import StoredBlock
from ugcmill.storage.crawl.runs import all_runs, searches_of
from ugcmill.storage.database import Connection
from ugcmill.storage.stats.coverage import measure
from ugcmill.storage.store import Store

ENDING = ".datasheet.txt"
LISTED = 20  # of a list that may be long
# Only these: the others may hold a login, a contact or a path.
_SETTINGS = (
    "lang", "max_hits", "follow", "max_pages", "delay", "barred_sites", "ignore_tdm_reservation",
)  # fmt: skip
_NO_GAP = (Outcome.STORED, Outcome.NO_UGC, Outcome.LISTING)
_PRIVATE = (
    "Writers have pseudonyms. Rules mask contact, payment and identity data and people's names, "
    "and they miss some. A post can still be traced by its URL or by a search for its words. "
    "Treat the file as personal data."
)
_IDS = "No text and no names. The URLs still lead to the writers."
_IDENTIFIED = "Nothing is masked: written with --identify. Treat the file as personal data."


_CAVEATS = {
    "undated": "without a date",
    "unsigned": "without an author",
    "off_topic": "off topic (on_topic)",
    "copy": "that copy another (duplicate_of)",
    "gone": "that the site no longer shows (gone_at)",
    "reserved": "whose site asks that they train no model (train_ok)",
    "unjudged": "labelled by structure alone, as the model does not know their language",
}


class _Traits(NamedTuple):
    """What is counted of a block."""

    site: str
    lang: str | None
    kind: str
    label: str | None
    model: str | None
    versions: tuple[str, ...]
    undated: bool
    unsigned: bool
    off_topic: bool
    copy: bool
    gone: bool
    reserved: bool
    unjudged: bool


def _traits(block: StoredBlock) -> _Traits:
    versions = [said.version for said in block.annotations.values() if said.score is not None]
    return _Traits(
        *(block.site, block.lang, block.kind, block.label, block.model, tuple(versions)),
        undated=not block.date,
        unsigned=not block.author,
        off_topic=not block.on_topic,
        copy=bool(block.duplicate_of),
        gone=bool(block.gone_at),
        reserved=not block.train_ok,
        unjudged=block.model == BY_STRUCTURE,
    )


@dataclass(slots=True)
class Contents:
    """What an export held, counted as it streams by."""

    threads: int = 0
    traits: Counter[_Traits] = field(default_factory=Counter)
    spans: dict[str, tuple[str, str]] = field(default_factory=dict)

    def counting(self, blocks: Iterable[StoredBlock]) -> Iterator[StoredBlock]:
        """Count blocks as they pass. They must come thread by thread."""
        thread = None
        for block in blocks:
            self.threads += block.thread_id != thread
            thread = block.thread_id
            self.traits[_traits(block)] += 1
            for name, moment in (("Written", block.date), ("First seen", block.first_seen)):
                if moment:
                    first, last = self.spans.get(name, (moment, moment))
                    self.spans[name] = min(first, moment), max(last, moment)
            yield block

    @property
    def blocks(self) -> int:
        return self.traits.total()

    def of(self, name: str) -> Counter[Any]:
        """Count the blocks by one of their traits."""
        counts: Counter[Any] = Counter()
        for traits, count in self.traits.items():
            value = getattr(traits, name)
            counts.update(dict.fromkeys(value if isinstance(value, tuple) else [value], count))
        return counts


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_shown, value))
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M %z}"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _commonest(counts: Counter[str]) -> str:
    listed = [f"{name or 'unknown'} {count:,}" for name, count in counts.most_common(LISTED)]
    more = [f"and {len(counts) - LISTED:,} more"] if len(counts) > LISTED else []
    return ", ".join(listed + more)


def _provenance(corpus: Store, connection: Connection) -> dict[str, Any]:
    runs = all_runs(connection)
    said: dict[str, Any] = {
        "Queries": tuple(f'"{query}"' for query in corpus.settings.queries) or "none",
        "Runs": _commonest(Counter(run.kind for run in runs)),
    }
    for run in runs[-LISTED:]:
        searches = (
            f'; "{s.query}" on {s.service}: {s.outcome}' + f" ({s.hits:,})" * bool(s.hits)
            for s in searches_of(connection, run)
        )
        state = "" if run.finished_at else ", not finished"
        said[f"Run {run.id}"] = f"{run.kind}, {_shown(run.started_at)}{state}{''.join(searches)}"
    return said


def _gaps(connection: Connection, contents: Contents) -> dict[str, Any]:
    coverage = measure(connection)
    short = coverage.short_threads
    counts = {
        **{f"Blocks {caveat}": contents.of(name)[True] for name, caveat in _CAVEATS.items()},
        **{
            f"URLs of the corpus, {outcome} ({MEANINGS[Outcome(outcome)]})": count
            for outcome, count in coverage.outcomes.most_common()
            if outcome not in _NO_GAP
        },
        "Threads of the corpus with fewer posts than their site states": len(short),
        "Posts that those lack": sum(thread.stated - thread.stored for thread in short),
    }
    return {name: f"{count:,}" for name, count in counts.items() if count} | {
        "Sampling": "What was searched, listed or imported is no random sample of opinion.",
        "Errors": "Posts are cut out by rules and labelled by models, and both make mistakes.",
    }


def datasheet(
    corpus: Store,
    connection: Connection,
    selection: Query,
    contents: Contents,
    file: Mapping[str, Any],
    *,
    identify: bool,
) -> str:
    """Describe an export in plain text, never markup. `file` has what it says of itself."""
    settings = corpus.settings
    privacy = _IDS if file["Format"] == "ids" else _PRIVATE
    sections: dict[str, Mapping[str, Any]] = {
        "File": {**file, "Exported": now(), "Software": f"ugcmill {version('ugcmill')}"},
        "Content": {
            "Blocks": f"{contents.blocks:,}",
            "Threads": f"{contents.threads:,}",
            **{
                name: f"{first[:10]} to {last[:10]}"
                for name, (first, last) in contents.spans.items()
            },
            **{
                f"By {name}": _commonest(contents.of(name))
                for name in ("label", "kind", "lang", "site")
            },
        },
        "Selection": {
            "Blocks": ("UGC and editorial" if selection.editorial else "UGC")
            + ", on topic" * selection.on_topic,
            "Filters": "; ".join(selection.describe(None if identify else corpus.hide_names))
            or "none",
        },
        "Provenance": _provenance(corpus, connection),
        "Settings in corpus.toml, as they are now": {
            **{name: getattr(settings, name) for name in _SETTINGS},
            "sites with rules of their own": tuple(settings.sites),
        },
        "Model versions, with the blocks that each scored": {
            "UGC or editorial": _commonest(contents.of("model")),
            "Annotations": _commonest(contents.of("versions")) or "none",
        },
        "Known gaps": _gaps(connection, contents),
        "Use": {
            "Privacy": _IDENTIFIED if identify else privacy,
            "Rights": "The texts belong to their writers and sites. This file grants no licence.",
        },
    }
    return "\n".join(_section(title, facts) for title, facts in sections.items())


def _section(title: str, facts: Mapping[str, Any]) -> str:
    lines = (
        f"{name}: {_shown(fact)}" for name, fact in facts.items() if fact not in (None, (), "")
    )
    return f"{title}\n" + "".join(f"  {visible(' '.join(line.split()))}\n" for line in lines)
