"""Keeping the means of metrics within limits, at the least loss. See docs/reference/metrics.md."""

from longarm.learners.limits.limiter import Limiter
from longarm.learners.limits.planning import Plan, Terms
from longarm.learners.limits.spending import Limit, Spending

__all__ = ["Limit", "Limiter", "Plan", "Spending", "Terms"]
