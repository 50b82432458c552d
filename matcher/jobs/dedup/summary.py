"""A dedup result in a few lines."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from offermatch.core.records import variant_title
from offermatch.jobs.dedup.marks import Constraints
from offermatch.jobs.dedup.results import Duplicates

_CHANGES_LISTED = 10
_IDS_LISTED = 5
_SHAPES = ((0.1, "nearly clean"), (0.3, "partly duplicated"), (1, "heavily duplicated"))


def summary(duplicates: Duplicates, estimates: bool = True) -> list[str]:
    """Without `estimates`, it names a precision only if that was measured."""
    groups = list(takewhile(lambda cluster: len(cluster.members) > 1, duplicates.clusters))
    lines = [f"Records: {len(duplicates):,}. Products: {len(duplicates.clusters):,}."]
    if groups:
        spare = len(duplicates) - len(duplicates.clusters)
        lines.append(
            f"Duplicates: {spare:,}, in {len(groups):,} cluster{'s' * (len(groups) > 1)}. "
            f'The largest has {len(groups[0].members):,} records: "{variant_title(groups[0].canonical)}".'
        )
    else:
        is_in_doubt = any(pair.probability >= 0.5 for pair in duplicates.doubtful[:1])
        lines.append("No pair is sure enough to be joined." if is_in_doubt else "No duplicates were found.")
    lines.append(shape_summary(duplicates, estimates))
    sizes = Counter(duplicates.family_ids)
    if families := [size for size in sizes.values() if size > 1]:
        lines.append(f"Families of variants: {len(families):,}, with {sum(families):,} products.")
    changed = [f"  merged: {_some(old)} into {new}" for new, old in duplicates.merges.items()]
    changed += [f"  split: {old} into {_some(new)}" for old, new in duplicates.splits.items()]
    if changed:
        lines.append(f"Since the previous run: {len(duplicates.merges):,} merged, {len(duplicates.splits):,} split.")
        lines += changed[:_CHANGES_LISTED]
    if len(changed) > _CHANGES_LISTED:
        lines.append(f"  and {len(changed) - _CHANGES_LISTED:,} more, which --report lists")
    return lines


def shape_summary(duplicates: Duplicates, estimates: bool = True) -> str:
    share, precision = duplicates.duplicated_share, duplicates.precision
    shape = next(words for limit, words in _SHAPES if share <= limit)
    line = f"The catalog looks {shape}: about {share:.0%} of its records have a duplicate."
    if precision is None or not duplicates.precision_range or not (estimates or duplicates.precision_interval):
        return line
    low, high = duplicates.precision_range
    if not duplicates.precision_interval:
        return f"{line} Probably {low:.0%} to {high:.0%} of the joined pairs are right; a marked sample measures it."
    return f"{line} By the marked sample, {precision:.0%} of the joined pairs are right ({low:.0%} to {high:.0%})."


def review_summary(duplicates: Duplicates, constraints: Constraints, review: str | None) -> list[str]:
    """`review` is the name of the review file, if one was written."""
    lines = []
    if constraints.marks:
        lines.append(f"Marks obeyed: {len(constraints.marks):,}.")
    if constraints.marks and (unknown := constraints.group.keys() - (member.record.id for member in duplicates)):
        lines.append(f"Marked ids that are not in the catalog: {len(unknown):,}, such as '{min(unknown)}'.")
    if duplicates.doubtful:
        advice = f"Mark them same or different in {review}, and run again." if review else "--review lists them."
        lines.append(f"Doubtful pairs: {len(duplicates.doubtful):,}. {advice}")
    return lines


def _some(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _IDS_LISTED:,} more" if len(ids) > _IDS_LISTED else ""
    return ", ".join(ids[:_IDS_LISTED]) + more
