"""Keeping metrics within limits, at the least loss. See docs/reference/metrics.md."""

from longarm.learners.limits.calls import Call, Limit, Value
from longarm.learners.limits.limiter import Limiter
from longarm.learners.limits.planning import Plan, Terms
from longarm.learners.limits.spending import Spending

__all__ = ["Call", "Limit", "Limiter", "Plan", "Spending", "Terms", "Value"]
