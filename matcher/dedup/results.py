"""What the dedup job returns."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from offermatch.records import Product

DEFAULT_THRESHOLD = 0.4


@dataclass(frozen=True, slots=True)
class Member:
    record: Product
    cluster_id: str
    canonical: bool
    probability: float  # that it is one product with the rest of its cluster; 1 for a record that stands alone
    reasons: tuple[str, ...]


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


@dataclass(frozen=True)
class Duplicates:
    """Iterating gives the members: one for each record, in input order."""

    threshold: float
    members: tuple[Member, ...] = field(repr=False)
    clusters: tuple[Cluster, ...] = field(repr=False)  # largest first, down to the records that stand alone
    doubtful: tuple[DoubtfulPair, ...] = field(repr=False)  # likeliest first
    merges: Mapping[str, tuple[str, ...]] = field(repr=False)  # a cluster, and the previous clusters in it
    splits: Mapping[str, tuple[str, ...]] = field(repr=False)  # a previous cluster, and the clusters it went to
    _recluster: Callable[[float], "Duplicates"] = field(repr=False, compare=False)

    def at(self, threshold: float) -> "Duplicates":
        """The result under another threshold. No pair is scored again."""
        return self._recluster(threshold)

    def __iter__(self) -> Iterator[Member]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)
