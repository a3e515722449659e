"""Reports which context keys the learner uses or ignores, measured on the latest requests."""

from collections.abc import Iterator

from longarm.learners.base import Explanation
from longarm.reports.schemas import Caution, ContextKey
from longarm.reports.snapshot import Snapshot
from longarm.reports.wording import quoted

_MAX_KEYS, _MAX_NAMED = 20, 5


def keys(snapshot: Snapshot) -> list[ContextKey] | None:
    """The keys that matter most. None under a limit, where costs also decide the choices."""
    if snapshot.experiment.settings.limits():
        return None
    privacy = snapshot.experiment.settings.privacy
    unit = privacy.width if privacy else 1.0
    listed = snapshot.explanation.influences[:_MAX_KEYS]
    return [
        ContextKey(key=key, share=share, gain=unit * gain) for key, share, gain in listed
    ] or None


def warnings(found: Explanation) -> Iterator[Caution]:
    if ignored := found.ignored:
        more = f" and {len(ignored) - _MAX_NAMED:,} more" if len(ignored) > _MAX_NAMED else ""
        message = (
            f"Recent requests hold more values than the learner reads, so it ignores all or part "
            f"of {quoted(*ignored[:_MAX_NAMED])}{more}. Send fewer, or send numbers as one list."
        )
        yield Caution(code="context_ignored", message=message)
