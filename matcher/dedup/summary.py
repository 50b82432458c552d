"""A dedup result in a few lines."""

from offermatch.dedup.results import Duplicates

_CHANGES_LISTED = 10


def summary(duplicates: Duplicates) -> list[str]:
    groups = [cluster for cluster in duplicates.clusters if len(cluster.members) > 1]
    lines = [f"Records: {len(duplicates):,}. Products: {len(duplicates.clusters):,}."]
    if groups:
        spare = len(duplicates) - len(duplicates.clusters)
        lines.append(
            f"Duplicates: {spare:,}, in {len(groups):,} cluster{'s' * (len(groups) > 1)}. "
            f'The largest has {len(groups[0].members):,} records: "{groups[0].canonical.title}".'
        )
    else:
        lines.append("No duplicates were found.")
    changed = [f"  merged: {', '.join(old)} into {new}" for new, old in duplicates.merges.items()]
    changed += [f"  split: {old} into {', '.join(new)}" for old, new in duplicates.splits.items()]
    if changed:
        lines.append(f"Since the previous run: {len(duplicates.merges):,} merged, {len(duplicates.splits):,} split.")
        lines += changed[:_CHANGES_LISTED]
    if len(changed) > _CHANGES_LISTED:
        lines.append(f"  and {len(changed) - _CHANGES_LISTED:,} more, which --report lists")
    return lines
