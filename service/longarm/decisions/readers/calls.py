"""Entries of the log as the keeper of limits takes them."""

from collections.abc import Iterator
from math import isnan

from longarm.decisions.readers.entries import Entries
from longarm.learners.base import Choice, Offer
from longarm.learners.limits import MetricValue, Usage


def calls(entries: Entries, has_accounts: bool) -> Iterator[tuple[int, Usage]]:
    """With their rows. While a limit `has_accounts`, a call without it shows that it has ended."""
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
        if logged.holdout:  # It spends too, and has no choice.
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
