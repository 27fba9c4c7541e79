"""Why a request was not made."""

from scrapy.exceptions import IgnoreRequest

from ugcmill.core.outcomes import Outcome, Verdict


class Refused(IgnoreRequest):
    """We will not make this request. If it `counts`, a try for it has failed."""

    def __init__(
        self, outcome: Outcome, detail: str | None = None, *, counts: bool = False
    ) -> None:
        super().__init__(outcome, detail)
        self.verdict = Verdict(outcome, detail, requested=counts)


class Postponed(IgnoreRequest):
    """The crawl is ending. The URL stays in the queue."""
