"""Rules that settings must meet when they are created or changed, but not when they are loaded.

Stored settings may break these rules, either because an earlier release accepted them or because
the requests brought their own arms at the time. Such settings still open, and their other fields
can still be changed.
"""

from collections.abc import Collection, Iterator

from longarm.common.errors import Cause, InvalidRequestError
from longarm.experiments.settings import ExperimentSettings


def check_new(settings: ExperimentSettings) -> None:
    if causes := [*_defaults_outside_bounds(settings), *_unknown_arms(settings, ())]:
        raise InvalidRequestError.because(causes)


def check_changed(
    old: ExperimentSettings, new: ExperimentSettings, brought: Collection[str] | None
) -> None:
    """Refuse what `new` breaks and `old` did not.

    `brought` names the arms that requests bring, which the settings need not list. It is None
    where requests are expected to bring arms, but none has come yet.
    """

    def broken(settings: ExperimentSettings) -> list[Cause]:
        unknown = [] if brought is None else _unknown_arms(settings, brought)
        return [*_defaults_outside_bounds(settings), *unknown]

    before = broken(old)
    if causes := [cause for cause in broken(new) if cause not in before]:
        raise InvalidRequestError.because(causes)
    has_others = brought is None or {*brought} - {arm.name for arm in new.arms}
    if old.active_arms() and not new.active_arms() and not has_others:
        raise InvalidRequestError.at(("arms",), "at least one arm must stay active")


def _defaults_outside_bounds(settings: ExperimentSettings) -> Iterator[Cause]:
    """Silence would count as an outcome that no report could give, and no import accept."""
    feedback = settings.feedback
    outcomes = [
        (("feedback",), feedback.default, feedback.bounds),
        *((("metrics", name), one.default, one.bounds) for name, one in settings.metrics.items()),
    ]
    for path, default, bounds in outcomes:
        if bounds and default is not None and not bounds[0] <= default <= bounds[1]:
            reason = f"the default must lie within the bounds, {bounds[0]:g} to {bounds[1]:g}"
            yield Cause((*path, "default"), reason)
    sums_to_zero = feedback.combine == "sum" and feedback.default is None
    if sums_to_zero and feedback.bounds and not feedback.bounds[0] <= 0 <= feedback.bounds[1]:
        reason = "a sum of no reports is 0, so the bounds must include 0 unless there is a default"
        yield Cause(("feedback", "bounds"), reason)


def _unknown_arms(settings: ExperimentSettings, brought: Collection[str]) -> Iterator[Cause]:
    if not settings.active_arms():
        return  # Every request brings its own arms, and any name may be among them.
    statuses = dict.fromkeys(brought, "active") | {arm.name: arm.status for arm in settings.arms}
    if settings.holdout and settings.holdout.arm not in (None, *statuses):
        yield Cause(("holdout", "arm"), f"there is no arm named {settings.holdout.arm!r}")
    if settings.paused_on is not None and statuses.get(settings.paused_on) != "active":
        yield Cause(("paused_on",), f"there is no active arm named {settings.paused_on!r}")
