"""The service's judge. Whoever starts the service names it, and no request can."""

from contextlib import AbstractContextManager
from typing import NamedTuple

from offermatch.model.file import Progress
from offermatch.model.judging.consultation import Consultation, consulting
from offermatch.model.judging.notebook import Notebook
from offermatch.model.judging.questions import Judge


class Judging(NamedTuple):
    judge: Judge | None = None
    limit: int | None = None  # of questions, for each file or search

    def consulting(
        self, notebook: Notebook, progress: Progress | None = None
    ) -> AbstractContextManager[Consultation | None]:
        return consulting(self.judge, self.limit, notebook, progress)


NO_JUDGE = Judging()
