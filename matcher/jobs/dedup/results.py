"""What the dedup job returns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from offermatch.core.records import Product, variant_title
from offermatch.io.frames import Table, Tabular
from offermatch.io.writing import JUDGE_COLUMN, opinion_cell
from offermatch.model.judging.report import JudgeReport

CLUSTER_COLUMNS = ("id", "cluster_id", "canonical", "probability", "title", "reasons", "family_id")


@dataclass(frozen=True, slots=True)
class Member:
    record: Product
    cluster_id: str
    canonical: bool
    probability: float  # that it is one product with the rest of its cluster; 1 for a record that stands alone
    reasons: tuple[str, ...]
    family_id: str = ""  # shared by the variants of one model
    opinion: float | None = None  # a trusted judge's chance for the pair that the reasons are about


@dataclass(frozen=True, slots=True)
class Cluster:
    id: str
    members: tuple[Member, ...]  # the canonical record first

    @property
    def canonical(self) -> Product:
        return self.members[0].record

    @property
    def probability(self) -> float:
        """That of its least certain member."""
        return min(member.probability for member in self.members)


@dataclass(frozen=True, slots=True)
class DoubtfulPair:
    """Two records that were left apart, but may be one product."""

    first: Product
    second: Product
    probability: float
    reasons: tuple[str, ...]
    opinion: float | None = None  # a trusted judge's chance


@dataclass(frozen=True)
class Duplicates(Tabular):
    """Iterating gives the members: one for each record, in input order."""

    threshold: float
    members: Sequence[Member] = field(repr=False)
    clusters: Sequence[Cluster] = field(repr=False)  # largest first, down to the records that stand alone
    family_ids: Sequence[str] = field(repr=False)  # for each of the clusters
    doubtful: Sequence[DoubtfulPair] = field(repr=False)  # likeliest first
    merges: Mapping[str, tuple[str, ...]] = field(repr=False)  # a cluster, and the previous clusters in it
    splits: Mapping[str, tuple[str, ...]] = field(repr=False)  # a previous cluster, and the clusters it went to
    duplicated_share: float  # of the records, the share that probably has a duplicate
    precision: float | None  # the share of the joined pairs that is probably right; None if no pair was in doubt
    precision_interval: tuple[float, float] | None  # for 90%, once a sample has been marked
    precision_range: tuple[float, float] | None  # the same, also where it is only an estimate
    judge: JudgeReport | None  # what was asked of the judge, if there was one
    _recluster: Callable[[float], "Duplicates"] = field(repr=False, compare=False)
    _draw: Callable[[], list[dict[str, str]]] = field(repr=False, compare=False)

    def sample(self) -> list[dict[str, str]]:
        """Up to 100 pairs. Set each one's "mark" to "same" or "different", and give them to `dedup` as marks."""
        return self._draw()

    def redirects(self) -> dict[str, str]:
        """For each record that is a duplicate, the id of its cluster's canonical one."""
        groups = takewhile(lambda cluster: len(cluster.members) > 1, self.clusters)
        return {member.record.id: one.canonical.id for one in groups for member in one.members[1:]}

    def at(self, threshold: float) -> "Duplicates":
        """The result under another threshold. No pair is scored again."""
        return self._recluster(threshold)

    def __iter__(self) -> Iterator[Member]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    def _table(self) -> Table:
        return cluster_table(self)


def cluster_table(duplicates: Duplicates) -> Table:
    return (*CLUSTER_COLUMNS, *[JUDGE_COLUMN] * bool(duplicates.judge)), _cluster_rows(duplicates)


def _cluster_rows(duplicates: Duplicates) -> Iterator[tuple[str, ...]]:
    for member in duplicates:
        record, canonical = member.record, str(member.canonical).lower()
        yield (
            record.id,
            member.cluster_id,
            canonical,
            f"{member.probability:.4f}",
            variant_title(record),
            "; ".join(member.reasons),
            member.family_id,
            *[opinion_cell(member.opinion)] * bool(duplicates.judge),
        )
