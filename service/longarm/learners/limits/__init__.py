"""Keeps metrics within their limits at the least loss. See docs/reference/metrics.md."""

from longarm.learners.limits.limiter import Limiter
from longarm.learners.limits.planning import Constraints, LimitPlan
from longarm.learners.limits.spending import Spending
from longarm.learners.limits.usage import Limit, MetricValue, Usage

__all__ = ["Constraints", "Limit", "LimitPlan", "Limiter", "MetricValue", "Spending", "Usage"]
