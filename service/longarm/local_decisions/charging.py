"""What an upload costs a client key, in the items of its rate limit."""

from longarm.local_decisions.schemas import Upload

_MOST_FOR_A_DECISION = 1_000
MOST_DROPPED_BY_A_PAGE = 100
"""The most that one of its notices counts, and what each costs. So `dropped` grows no faster than
decisions could."""


def cost(upload: Upload) -> int:
    """At `/act` an unlikely arm takes many requests to get, so it costs as many here."""
    arms = max(len(upload.policy.arms), 1) if upload.policy else 1
    claims = [one for one in upload.decisions if isinstance(one, dict)]
    rarities = (min(1 / (arms * one["probability"]), _MOST_FOR_A_DECISION) for one in claims)
    extra = sum(max(rarity - 1, 0) for rarity in rarities)
    notice = MOST_DROPPED_BY_A_PAGE if upload.dropped else 0
    return len(upload.decisions) + len(upload.reports) + round(extra) + notice
