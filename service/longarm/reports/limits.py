"""How much of each limit is used, and a warning where one is not kept."""

from collections.abc import Iterator

from longarm.common.instants import to_datetime
from longarm.decisions.readers.learning import Learning
from longarm.learners.limits import Limit, Spending
from longarm.reports.schemas import Caution, LimitUse
from longarm.reports.snapshot import Snapshot
from longarm.reports.wording import figure, figures, moment, quoted

_MIN_REQUESTS, _MIN_REQUESTS_FOR_EXCESS = 200, 1_000
_TOLERATED_EXCESS = 0.05


def use(snapshot: Snapshot, name: str) -> LimitUse | None:
    if (limit := snapshot.experiment.settings.limits().get(name)) is None:
        return None
    spending = _spending(snapshot, name, limit)
    balance = spending.balance()
    mean = balance.total / balance.requests if balance.requests else None
    return LimitUse(
        value=limit.value,
        quantile=limit.quantile,
        since=to_datetime(spending.since) if spending.arms else None,
        mean=mean if limit.quantile is None else None,
        beyond=None if limit.quantile is None else mean,
        used=None if mean is None else limit.used(mean),
        estimated=round(balance.estimated, 4),
    )


def warnings(snapshot: Snapshot) -> Iterator[Caution]:
    for name, limit in snapshot.experiment.settings.limits().items():
        spending = _spending(snapshot, name, limit)
        if spending.balance().requests:
            yield from _of_silent_arms(name, spending)
            yield from _of_excess(snapshot, name, limit, spending)
        elif spending.requests >= _MIN_REQUESTS:
            message = (
                f"The limit on {quoted(name)} is not kept yet: no value of it has come since "
                f"{moment(spending.since)}."
            )
            yield Caution(code="limit_not_kept", message=message)


def _of_silent_arms(name: str, spending: Spending) -> Iterator[Caution]:
    for arm, own in spending.arms.items():
        if own.calls >= _MIN_REQUESTS and not own.valued:
            message = (
                f"{quoted(arm)} has never reported {quoted(name)}, so the limit may not be kept. "
                "Its calls are counted like those of the worst arm that does report it."
            )
            yield Caution(code="limit_not_kept", message=message, arm=arm)
        elif own.defaulted >= _MIN_REQUESTS and spending.distrusts_default(arm):
            message = (
                f"{quoted(arm)} often has no value of {quoted(name)}, though a cheaper arm nearly "
                "always has. The limit therefore counts those calls as the arm's mean, while the "
                "metric's own figures count them as the `default`. Remove the `default`."
            )
            yield Caution(code="metric_missing", message=message, arm=arm)


def _of_excess(
    snapshot: Snapshot, name: str, limit: Limit, spending: Spending
) -> Iterator[Caution]:
    settings, balance = snapshot.experiment.settings, spending.balance()
    mean = balance.total / balance.requests
    if balance.requests < _MIN_REQUESTS or (excess := limit.side * (mean - limit.bound)) <= 0:
        return
    plan = snapshot[Learning].plan(settings)
    if settings.paused_on is not None:
        cause = "The experiment is paused on one arm."
    elif plan and name in plan.out_of_reach:
        cause = "No mix of the arms can make up for that soon; the learner gets as close as it can."
    elif balance.requests >= _MIN_REQUESTS_FOR_EXCESS and excess > _TOLERATED_EXCESS * abs(
        limit.bound
    ):
        cause = "The learner is making up for that."
    else:
        return
    if limit.quantile is None:
        found, allowed = figures(mean, limit.bound)
        state = f"the mean of {quoted(name)} is {found}, past its limit of {allowed}"
    else:
        found, allowed = figures(100 * mean, 100 * limit.bound)
        state = (
            f"{quoted(name)} is past its limit of {figure(limit.value)} in {found}% of the "
            f"requests, where {allowed}% may be"
        )
    message = f"Since {moment(spending.since)}, {state}. {cause}"
    yield Caution(code="limit_not_kept", message=message)


def _spending(snapshot: Snapshot, name: str, limit: Limit) -> Spending:
    """The spending under a limit. It is empty if the limit has just been changed."""
    found = snapshot[Learning].limiter.spending.get(name)
    return found if found and limit.shares_account(found.limit) else Spending(limit, 0)
