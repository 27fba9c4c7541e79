"""Groups of posts side by side, theme by theme: `report --by`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ugcmill.core.formats.cells import column_key
from ugcmill.core.privacy.mask import Mask
from ugcmill.core.query import Query, require_name
from ugcmill.report.records import Cell, Comparison, Filters, Group, Row
from ugcmill.report.significance import Subset, compare_means, compare_shares
from ugcmill.report.table import PostTable, sentiment_counts
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.fields import field_names
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.stats.report import values_of_field
from ugcmill.storage.stats.tags import count_tag
from ugcmill.storage.store import Store
from ugcmill.storage.tags import known_tags

_BUILT_IN = ("query", "site", "lang")
MAX_GROUPS, MAX_COLUMNS = 15, 6
MIN_GROUP = 15  # posts, for a group to be compared
MIN_HITS = 5
FALSE_ALARMS = 0.05  # the chance of marking any difference among like groups


class Member(NamedTuple):
    name: str
    selection: Query
    filters: Filters  # the same, as the page may show it


def groupings(connection: Connection) -> list[str]:
    """List what a report can compare by."""
    return [*_BUILT_IN, *field_names(connection), *known_tags(connection)]


def groups_by(
    corpus: Store, table: PostTable, by: str, shown: Filters, mask: Mask | None
) -> tuple[str, list[Member], int]:
    """Give what `--by` names, its largest groups, and the number of the others."""
    connection, selection = table.connection, table.selection
    fields, tags = field_names(connection), known_tags(connection)
    by = require_name(
        "--by", column_key(by) if column_key(by) in fields else by, groupings(connection)
    )
    values: Sequence[str]
    if by in fields:
        name, values = "where", values_of_field(connection, selection, by)
    elif by in tags:
        name, sizes = "tag", Counter[str]()
        for value, _, posts in count_tag(connection, by, selection):
            sizes[value] += posts
        values = sorted(sizes, key=lambda value: (-sizes[value], value))
    elif by == "query":
        name, values = by, selection.query or corpus.settings.queries
    else:
        name, values = by, [value for value in table.counts_by(by) if value]

    def member(value: str) -> Member:
        label = value if not mask or by in ("site", "lang") else mask.cell(by, value, None)
        if name in _BUILT_IN:
            return Member(label, resolve(corpus, Query.parse({by: value})), {by: label})
        # The report's filters on other fields stay, since this list takes their place.
        others = [each for each in shown.get(name, ()) if column_key(each.partition("=")[0]) != by]
        own = resolve(corpus, Query.parse({name: f"{by}={value}"}))
        return Member(label, own, {name: [*others, f"{by}={label}"]})

    return by, list(map(member, values[:MAX_GROUPS])), len(values[MAX_GROUPS:])


def compare(
    table: PostTable,
    by: str,
    groups: Sequence[Member],
    more: int,
    subjects: Mapping[tuple[str, str], Subset],
) -> Comparison:
    """Set each group against the report's other posts."""
    members = [(name, shown, table.shown & table.fitting(own)) for name, own, shown in groups]
    members.sort(key=lambda member: -member[2].sum())
    known = table.shown & table.analysed
    large = [mask & known for _, _, mask in members if (mask & known).sum() >= MIN_GROUP]
    large = large[:MAX_COLUMNS]
    common = {key: hit for key, hit in subjects.items() if (hit & known).sum() >= MIN_HITS}
    # Two groups that share out the posts make one test, and not two.
    sides = 1 if len(large) == 2 and (large[0] ^ large[1])[known].all() else len(large)
    level = FALSE_ALARMS / max(1, sides * len(common) + len(members))

    def cell(hit: Subset, group: Subset) -> Cell:
        shares = compare_shares(hit, group, known & ~group, table.voices)
        differs = shares.chance <= level and shares.other_posts >= MIN_GROUP
        verdict = ("more" if shares.is_higher else "fewer") if differs else None
        return Cell(*shares[:4], verdict)

    def summed(name: str, own: Filters, mask: Subset) -> Group:
        rated = table.shown & ~np.isnan(table.rating)
        ours, theirs = table.rating[rated & mask], table.rating[rated & ~mask]
        differs = min(len(ours), len(theirs)) >= MIN_GROUP and compare_means(ours, theirs) <= level
        counts = {
            t: int((hit & mask).sum()) for (t, side), hit in common.items() if side == "negative"
        }
        top = max(counts, key=counts.__getitem__, default=None)
        enough = bool((mask & known).sum() >= MIN_GROUP)
        return Group(
            name,
            own,
            sentiment_counts(table.valence[mask]),
            table.mean_rating(mask),
            ("higher" if ours.mean() > theirs.mean() else "lower") if differs else None,
            enough,
            top if enough and top and counts[top] >= MIN_HITS else None,
        )

    rows = [Row(*key, [cell(hit, group) for group in large]) for key, hit in common.items()]
    rows.sort(key=lambda row: -sum(each.hits for each in row.cells))
    summaries = [summed(*member) for member in members]
    columns = [group.name for group in summaries if group.enough][:MAX_COLUMNS]
    return Comparison(by, summaries, more, columns, rows if large else [])
