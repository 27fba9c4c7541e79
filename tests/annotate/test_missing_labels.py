"""What a program writes in place of a missing label is no label."""

import pytest

from ugcmill.annotate.datasets.removals import read_removals
from ugcmill.annotate.datasets.rows import read_rows
from ugcmill.annotate.gold.vote_tables import read_votes
from ugcmill.classify.datasets.examples import Data


@pytest.mark.parametrize("gap", ["NA", "nan", "<NA>", "#N/A", "#NV", "#REF!", "NULL"])
def test_a_gap_is_no_class_no_removal_and_no_vote(tmp_path, gap):
    (path := tmp_path / "labels.csv").write_text(
        f"task,worker,text,label\n1,Ann,Buy now,spam\n2,Ann,Nice day,{gap}\n3,Ann,Good point,\n"
    )
    assert [item.label for item in read_rows(Data(path)).items] == ["spam", "", ""]
    removals = read_removals(Data(path), None)
    assert [item.text for item in removals.items if item.label == removals.positive] == ["Buy now"]
    assert [ballot.label for ballot in read_votes(path).ballots] == ["spam"]
