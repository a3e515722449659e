"""What an upload costs against a client key's rate limit, in items."""

from longarm.local_decisions.schemas import Upload

_MOST_FOR_A_DECISION = 1_000
MOST_DROPPED_BY_A_PAGE = 100
"""The most decisions that one notice from a client key can count, and also what a notice costs. So
the count of dropped decisions grows no faster than real decisions could.
"""


def cost(upload: Upload) -> int:
    """An unlikely arm takes many requests to get from `/act`, so uploading it costs as many."""
    arms = max(len(upload.policy.arms), 1) if upload.policy else 1
    claims = [one for one in upload.decisions if isinstance(one, dict)]
    rarities = (min(1 / (arms * one["probability"]), _MOST_FOR_A_DECISION) for one in claims)
    extra = sum(max(rarity - 1, 0) for rarity in rarities)
    notice = MOST_DROPPED_BY_A_PAGE if upload.dropped else 0
    return len(upload.decisions) + len(upload.reports) + round(extra) + notice
