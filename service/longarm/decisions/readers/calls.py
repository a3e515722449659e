"""Converts entries of the log into the calls that the limiter learns from."""

from collections.abc import Iterator
from math import isnan

from longarm.decisions.readers.entries import Entries
from longarm.learners.limits import MetricValue, Usage
from longarm.learners.offers import Choice, Offer


def calls(entries: Entries, has_accounts: bool) -> Iterator[tuple[int, Usage]]:
    """Yield each call with its row. `has_accounts` says that the limiter is tracking a limit. It
    then also needs the calls that have no limit, which show that the limit was removed."""
    columns = {
        name: [one(name).tolist() for one in (entries.after, entries.before, entries.weights)]
        for name in entries.names
    }
    for row, decision in enumerate(entries.decisions):
        logged, arms = decision.choice, decision.candidates.arms
        limits = {name: terms.as_limit() for name, terms in logged.metrics.items()}
        if not (has_accounts := has_accounts or any(limits.values())):
            continue
        values = {
            name: MetricValue(after, None if isnan(before) else before, weight, terms.default)
            for name, terms in logged.metrics.items()
            if name in columns
            for after, before, weight in [[column[row] for column in columns[name]]]
            if not isnan(after)
        }
        choice = Choice(
            Offer(arms, logged.context, logged.pending), logged.probabilities, logged.index
        )
        # A holdout decision counts against the limit too, but had no other arm to choose.
        if logged.holdout:
            choice = Choice(Offer([choice.arm], logged.context), [1.0], 0)
        group, is_backup = decision.group, decision.is_backup
        has_attempts = group.size > group.ranked and (is_backup or not decision.position)
        call = Usage(
            choice,
            limits,
            values,
            decision.serial,
            decision.made_at,
            logged.counts,
            decision.serial - decision.position if has_attempts else None,
            is_backup,
            logged.policy_version,
        )
        yield row, call
