"""What a run asked of its judge, as figures and in a few lines."""

from collections import Counter
from dataclasses import dataclass, field

from offermatch.model.judging.exam import Standing


@dataclass
class JudgeReport:
    """The whole numbers count questions, but for `tokens`, `settled` and `overturned`."""

    standing: Standing = field(default_factory=Standing)
    is_examined_now: bool = False  # or else its standing is an earlier run's
    needed: int = 0  # controls left out
    asked: int = 0  # controls included
    remembered: int = 0  # that earlier runs had paid for
    beyond_limit: int = 0
    failures: Counter[str] = field(default_factory=Counter)  # by their cause
    tokens: int = 0  # only an `LLM` counts them
    settled: int = 0  # offers or pairs that would have gone to review
    overturned: int = 0  # that would have been matched or joined as the ranker had them
    is_forgotten: bool = False  # an `LLM`'s answers could not be stored

    @property
    def is_trusted(self) -> bool:
        return self.standing.trust == "trusted"

    def summary(self) -> list[str]:
        if not self.needed:
            return ["The judge was not asked, since nothing was in doubt."]
        tokens = f", which took about {self.tokens:,} tokens" * bool(self.tokens)
        earlier = f" Earlier runs had answered {self.remembered:,} more." * bool(self.remembered)
        lines = [f"The judge was asked {self.asked:,} question{'s' * (self.asked != 1)}{tokens}.{earlier}"]
        if self.is_trusted:
            lines.append(f"  It was trusted: {self._exam()}.")
            lines.append(f"  It settled {self.settled:,} that needed review, and overturned {self.overturned:,}.")
        if self.beyond_limit:
            lines.append(f"  The limit left {self.beyond_limit:,} questions unasked.")
        lines += [f"  {line}" for line in self.warnings()]
        return lines

    def warnings(self) -> list[str]:
        lines = []
        if self.needed and not self.is_trusted:
            lines.append(f"The judge was not trusted, so it changed nothing: {self._exam()}.")
        if self.failures:
            causes = "; ".join(f"{cause}: {count:,}" for cause, count in self.failures.most_common(4))
            lines.append(f"Questions with no answer, decided without the judge: {self.failures.total():,} ({causes}).")
        if self.is_forgotten:
            lines.append("Its answers lasted only for this run, since there is no model that can be written.")
        return lines

    def _exam(self) -> str:
        standing = self.standing
        if standing.trust == "unexamined":
            remedy = (
                ""
                if self.failures
                else ". Let it see a longer file first" + ", with a higher limit" * bool(self.beyond_limit)
            )
            return f"it answered too few controls to be examined{remedy}"
        said = f"it agreed to {standing.agreed} of {standing.decoys} decoys"
        said += f", refused {standing.refused} of {standing.plain} plain matches" * bool(standing.plain)
        said += f", and told {standing.wins:.0%} of the hardest matches from their look-alikes"
        return said if self.is_examined_now else f"in its last exam {said}"
