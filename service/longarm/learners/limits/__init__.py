"""Keeping the means of metrics within limits, at the least loss. docs/metrics.md has the method."""

from longarm.learners.limits.limiter import Limiter
from longarm.learners.limits.planning import Plan, Terms
from longarm.learners.limits.spending import Limit, Spending

__all__ = ["Limit", "Limiter", "Plan", "Spending", "Terms"]
