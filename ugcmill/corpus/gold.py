"""`corpus.gold`: the methods for gold sets. The gold commands and pages call these."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ugcmill.annotate.gold import adjudication, export, import_votes, load, queue, raters, sets
from ugcmill.annotate.gold.codebook import Codebook
from ugcmill.annotate.gold.draw import Drawn, SampleSpec
from ugcmill.annotate.gold.import_votes import Imported
from ugcmill.annotate.gold.methods_section import methods_paragraph
from ugcmill.annotate.gold.queue import Queue
from ugcmill.annotate.gold.status import Status, status
from ugcmill.annotate.gold.study import Outcome, Study
from ugcmill.annotate.gold.tags import gives_tags, tag_of
from ugcmill.core.errors import UsageError
from ugcmill.core.formats.files import user_path
from ugcmill.core.gold import Method, Part, Rater, Standing, VotingRules
from ugcmill.core.privacy.mask import Mask
from ugcmill.core.query import Query, require_choice
from ugcmill.core.records import Progress, no_progress
from ugcmill.corpus.base import CorpusBase, File
from ugcmill.storage.store import open_store

if TYPE_CHECKING:
    from ugcmill.annotate.gold.model_rater import Asked
    from ugcmill.jobs import Job

_RULES = [field.name for field in fields(VotingRules)]
_SAMPLING = [field.name for field in fields(SampleSpec) if field.name != "selection"]


def _sample_spec(options: Mapping[str, Any]) -> SampleSpec:
    """Read the options of a sample. Those that are not about sampling are filters."""
    own = {
        name: value for name, value in options.items() if name in _SAMPLING and value is not None
    }
    if "table" in own:
        own["table"] = user_path(own["table"])
    listed = [own["by"]] if isinstance(own.get("by"), str) else own.get("by", ())
    own["by"] = tuple(part.strip() for names in listed for part in names.split(","))
    filters = {name: value for name, value in options.items() if name not in _SAMPLING}
    return SampleSpec(selection=Query.parse(filters), **own)


@dataclass(frozen=True, slots=True)
class SetModel:
    question: str
    tag: str  # that its answers become
    file: Path

    @property
    def evaluation(self) -> Path:
        return self.file.with_suffix(".html")


@dataclass(frozen=True, slots=True)
class GoldSets:
    """Texts are masked unless the corpus has `identify`. Raters and models never see them bare."""

    corpus: CorpusBase

    # Sets

    def names(self) -> list[str]:
        """List the sets."""
        with self.corpus.store() as store:
            return load.set_names(store)

    def new(
        self,
        name: str,
        codebook: File = "ugc",
        *,
        toml: str | None = None,
        gold: bool = True,
        **options: Any,
    ) -> Drawn:
        """Sample a set, under a built-in codebook, a file, or one given as `toml`.

        The options are those of the command, filters included; `table` is its --from.
        """
        source = toml or sets.codebook_source(str(codebook))
        changes = {rule: options.pop(rule) for rule in _RULES if rule in options}
        rules, spec = sets.changed_rules(VotingRules(), **changes), _sample_spec(options)
        opening = open_store(self.corpus.folder, create=True) if spec.table else self.corpus.store()
        with opening as store:
            return sets.create_set(store, name, source, spec, rules, with_gold=gold)

    def grow(self, name: str, **options: Any) -> Drawn:
        """Sample more items into a set."""
        with self.corpus.store() as store:
            return sets.grow_set(store, name, _sample_spec(options))

    def add_questions(self, name: str, table: File) -> int:
        """Add the gold questions of a table, and count those that are new."""
        with self.corpus.store() as store:
            return sets.add_gold_questions(store, name, user_path(table))

    def change(self, name: str, codebook: File | None = None, **rules: Any) -> VotingRules:
        """Change a set's rules, or the wording of its codebook."""
        if unknown := rules.keys() - set(_RULES):
            raise UsageError(f"There is no rule {min(unknown)}. Use: {', '.join(_RULES)}.")
        source = sets.codebook_source(str(codebook)) if codebook else None
        with self.corpus.store() as store:
            return sets.change_set(store, name, source, **rules)

    def delete(self, name: str, *, with_votes: bool = False) -> None:
        """Delete a set for good, and its tags."""
        with self.corpus.store() as store:
            sets.delete_set(store, name, with_votes=with_votes)

    # Raters

    def invite(
        self, name: str, *people: str, url: str | None = None, renew: bool = True
    ) -> dict[str, str]:
        """Give each rater a private link. Without `renew`, a name that is in use is refused."""
        with self.corpus.store() as store:
            return raters.invite(store, name, people, url, renew=renew)

    def remember_url(self, url: str) -> None:
        """Store the address of the server, with which later links begin."""
        with self.corpus.store() as store:
            if not store.database.read_only:
                raters.remember_url(store, url)

    def revoke(self, name: str, rater: str) -> str:
        """End a rater's link and free their items. Gives a message for the owner."""
        with self.corpus.store() as store:
            return raters.revoke(store, name, rater)

    def bar(self, name: str, rater: str) -> str:
        """Stop a rater, and stop counting their votes. Gives a message for the owner."""
        with self.corpus.store() as store:
            return raters.change_standing(store, name, rater, Standing.BARRED)

    def reinstate(self, name: str, rater: str) -> str:
        """Undo a bar, and forgive the gold questions missed so far. Gives a message."""
        with self.corpus.store() as store:
            return raters.change_standing(store, name, rater, Standing.REINSTATED)

    def sheet(self, name: str, rater: str, output: File, size: int | None = None) -> int:
        """Write a rater's items to a spreadsheet, and count them."""
        with self.corpus.store() as store:
            return export.write_sheet(store, name, rater, user_path(output), size)

    def import_votes(self, name: str, *files: File, rater: str | None = None) -> Imported:
        """Take in all votes of the files, or none."""
        with self.corpus.store() as store:
            return import_votes.import_votes(store, name, list(map(user_path, files)), rater)

    def ask(
        self, name: str, endpoint: str, model: str, progress: Progress = no_progress, **options: Any
    ) -> Asked:
        """Have a language model at an OpenAI-compatible server vote, apart from people."""
        from ugcmill.annotate.gold.model_rater import ask_model

        with self.corpus.store() as store:
            return ask_model(store, name, endpoint, model, progress=progress, **options)

    # What a rater's page does

    def admit(self, rater_id: int, token: str) -> Rater | None:
        """Give the rater whom a link's token admits, if any."""
        with self.corpus.store() as store:
            return raters.admit(store, rater_id, token)

    def codebook_for(self, rater: Rater) -> Codebook:
        """Give a rater's codebook, less its gold questions."""
        with self.corpus.store() as store:
            return raters.codebook_for(store, rater)

    def queue(self, rater: Rater) -> Queue:
        """Give a rater's next items, and hold those for them."""
        with self.corpus.store() as store:
            return queue.open_queue(store, rater)

    def vote(
        self,
        rater: Rater,
        item: str,
        answers: Mapping[str, str],
        note: str = "",
        seconds: float | None = None,
    ) -> Queue:
        """Store a vote, or with no answers a skip."""
        with self.corpus.store() as store:
            return queue.cast_vote(store, rater, item, answers, note, seconds)

    def undo(self, rater: Rater, item: str) -> Queue:
        """Take a vote back."""
        with self.corpus.store() as store:
            return queue.undo_vote(store, rater, item)

    # Results

    def study(self, name: str) -> Study:
        """Read a set with all its votes. Its texts are not masked: show them through `cases`."""
        with self.corpus.store() as store:
            return load.read_study(store, name)

    def status(self, name: str | Study, all_votes: bool = False) -> Status:
        """Give progress, agreement and how each rater is doing."""
        return status(self._study(name), all_votes)

    def methods(self, name: str | Study) -> str:
        """Write a paragraph for the methods section of a paper."""
        study = self._study(name)
        return methods_paragraph(study, status(study))

    def cases(
        self, name: str | Study, view: str | Sequence[Outcome] | None = None
    ) -> list[adjudication.Case]:
        """Give items with their votes: all, a view such as "disputed", or the given ones."""
        study = self._study(name)
        if isinstance(view, str):
            require_choice("view", view, adjudication.VIEWS)
        shown = adjudication.listed(study, view) if isinstance(view, str | None) else view
        mask = self._mask()
        return [adjudication.case(study, outcome, mask) for outcome in shown]

    def adjudicate(self, name: str, item: str, answers: str | Mapping[str, str] | None) -> None:
        """Settle an item with a label or with answers. {} leaves it out, and None reopens it."""
        if isinstance(answers, str):
            answers = {self.study(name).codebook.questions[0].name: answers}
        with self.corpus.store() as store:
            adjudication.adjudicate(store, name, item, answers)

    def write_disputes(self, name: str, output: File) -> int:
        """Write the disputed items to a spreadsheet, and count them."""
        with self.corpus.store() as store:
            return adjudication.write_disputes(store, name, user_path(output))

    def import_decisions(self, name: str, file: File) -> int:
        """Take in the decisions of such a spreadsheet, and count those that are new."""
        with self.corpus.store() as store:
            return adjudication.import_decisions(store, name, user_path(file))

    def labels(
        self,
        name: str,
        question: str | None = None,
        method: Method | None = None,
        threshold: float | None = None,
    ) -> dict[str, str | None]:
        """Give each item's label by its id, or None where it has none."""
        with self.corpus.store() as store:
            return export.set_labels(store, name, question, method, threshold)

    def export(self, name: str, part: str = Part.LABELS) -> str:
        """Give the text of labels, votes, methods, codebook or Label Studio's files."""
        part = Part(require_choice("part", part, list(Part)))
        with self.corpus.store() as store:
            return export.export(store, name, part, identify=self.corpus.identify)

    def export_folder(self, name: str, folder: File) -> list[str]:
        """Write the files that go with a paper, and list them."""
        with self.corpus.store() as store:
            return export.export_folder(
                store, name, user_path(folder), identify=self.corpus.identify
            )

    # Models

    def models(self, name: str | Study) -> list[SetModel]:
        """Say for each question where `start` puts its model and its evaluation."""
        study = self._study(name)
        folder, set_name = self.corpus.folder.resolve() / "models", study.gold_set.name
        return [
            SetModel(q.name, tag_of(set_name, q.name), folder / f"{set_name}-{q.name}.model")
            for q in (study.codebook.questions if gives_tags(study.gold_set) else ())
            if not q.only_if  # its model would also tag the posts that it does not apply to
        ]

    def start(self, verb: str, name: str, question: str | None = None) -> Job:
        """Start a job with the method `text` on a question: train, evaluate or annotate."""
        study = self.study(name)
        asked = study.codebook.question(question).name
        if not (found := [each for each in self.models(study) if each.question == asked]):
            raise UsageError(f'No tags are learnt from {asked} of "{name}". Use ugcmill train.')
        if require_choice("verb", verb, ("train", "evaluate", "annotate")) == "annotate":
            return self.corpus.start(verb, found[0].file)
        output = {"output": found[0].file} if verb == "train" else {"html": found[0].evaluation}
        return self.corpus.start(verb, "text", name, question=asked, **output)

    def _study(self, name: str | Study) -> Study:
        return self.study(name) if isinstance(name, str) else name

    def _mask(self) -> Mask | None:
        with self.corpus.store() as store:
            return None if self.corpus.identify else store.mask()
