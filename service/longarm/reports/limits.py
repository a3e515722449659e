"""How much of each limit is used, and a warning where one is not kept."""

from collections.abc import Iterator

from longarm.decisions.readers.learning import Learning
from longarm.learners.limits import Spending
from longarm.reports.schemas import Caution, LimitUse
from longarm.reports.snapshot import Snapshot
from longarm.reports.wording import figures, quoted

_ENOUGH, _MANY = 200, 1_000
_FAR = 0.05


def use(snapshot: Snapshot, name: str) -> LimitUse | None:
    metric, spending = snapshot.experiment.settings.metrics[name], _spending(snapshot, name)
    if (limit := metric.limit) is None:
        return None
    mean, used = spending.total / spending.count if spending.count else None, None
    if mean is not None and limit > 0:
        if metric.better == "lower":
            used = mean / limit if mean >= 0 else None
        elif mean > 0:
            used = limit / mean
    return LimitUse(value=limit, mean=mean, used=used)


def warnings(snapshot: Snapshot) -> Iterator[Caution]:
    settings = snapshot.experiment.settings
    for name, metric in settings.limited_metrics().items():
        spent = _spending(snapshot, name)
        if spent.count < _ENOUGH:
            if not spent.count and snapshot.experiment.traffic.settled >= _MANY:
                message = f"The limit on {quoted(name)} is not kept yet: no value of it has come."
                yield Caution(code="limit_not_kept", message=message)
            continue
        if (excess := metric.sign * (spent.allowed - spent.total)) <= 0:
            continue
        plan = snapshot[Learning].plan(settings)
        if settings.paused_on is not None:
            cause = "The experiment is paused on one arm."
        elif plan and name in plan.out_of_reach:
            cause = "No mix of the arms can make up for that soon, so it comes as close as it can."
        elif spent.count >= _MANY and excess > _FAR * abs(spent.allowed):
            cause = "The learner is making up for that."
        else:
            continue
        mean, limit = figures(spent.total / spent.count, spent.allowed / spent.count)
        message = f"The mean of {quoted(name)} is {mean}, past its limit of {limit}. {cause}"
        yield Caution(code="limit_not_kept", message=message)


def _spending(snapshot: Snapshot, name: str) -> Spending:
    return snapshot[Learning].limiter.spending.get(name, Spending())
