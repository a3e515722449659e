"""Makes local decisions, remembers each subject's, and queues them for upload."""

import os
import time
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from itertools import accumulate
from json.encoder import encode_basestring_ascii as _quoted
from operator import attrgetter
from random import Random
from typing import Any, Literal

from longarm_client._decision import Decision, make_decision
from longarm_client._errors import invalid
from longarm_client._local.outbox import Outbox
from longarm_client._local.policy import Policy
from longarm_client._values import as_context, copied, encode

DROPPED = "_"
"""The suffix of the id of a decision that was not logged, because the outbox was full."""

_REMEMBERED = 50_000
_LONGEST_ID = 256

_Role = Literal["own", "stand-in", "last"]
"""Which of a subject's decisions is remembered. They keep their own decision for its window. They
get a stand-in while its arm cannot be served, or during a pause. Once they have had a stand-in, the
decision that was served last is remembered too.
"""

_Remembered = tuple[str, str, float, datetime, bool, Mapping[str, float] | None]
"""A decision's arm, id, probability, expiry, holdout flag and distribution. A `Decision` object
would take several times the memory, and slow down garbage collection.
"""

_fields_to_keep = attrgetter(
    "arm", "decision_id", "probability", "expires_at", "holdout", "distribution"
)


class Decider:
    def __init__(self, outbox: Outbox, random: Random) -> None:
        self.outbox = outbox
        self._uniform = random.random
        self._remembered: OrderedDict[str, _Remembered] = OrderedDict()

    def act(
        self,
        experiment: str,
        policy: Policy,
        context: Mapping[str, Any] | None,
        arms: Sequence[str] | None,
        subject: str | None,
        distribution: bool,
    ) -> Decision:
        places = policy.candidates(arms)
        if subject is None:
            return self._decide(experiment, policy, places, context, arms, None, distribution)
        if not (isinstance(subject, str) and len(subject) <= _LONGEST_ID):
            raise invalid(f"subject: it must be an id of at most {_LONGEST_ID} characters")

        role: _Role = "own"
        kept = self._open(policy, subject, role)
        if policy.places.get(kept.arm) not in places if kept else policy.is_paused:
            kept = self._open(policy, subject, role := "stand-in")
        if kept and policy.places.get(kept.arm) in places:
            decision = kept
        else:
            # The arms that lost the subject's first draw would be at a disadvantage against new
            # arms, if the same hashes were used again. So a stand-in for a different set of
            # candidates gets a fresh draw.
            is_other_offer = role == "stand-in" and arms is not None
            tag = "".join(f" {one}" for one in sorted(places)) if is_other_offer else ""
            decision = self._decide(
                experiment, policy, places, context, arms, subject, distribution, tag
            )
            self._remember(policy, subject, role, decision)
        if role == "stand-in" or f"{policy.id_prefix}last {subject}" in self._remembered:
            self._remember(policy, subject, "last", decision)
        return decision

    def served_last(self, policy: Policy, subject: str) -> Decision | None:
        """The open decision to which feedback by this subject belongs."""
        return self._open(policy, subject, "last") or self._open(policy, subject, "own")

    def _decide(
        self,
        experiment: str,
        policy: Policy,
        places: list[int],
        context: Mapping[str, Any] | None,
        arms: Sequence[str] | None,
        subject: str | None,
        distribution: bool,
        tag: str = "",
    ) -> Decision:
        """`tag` is appended to the subject before hashing, to get an independent draw."""
        now, more = time.time(), "" if subject is None else f',"subject":{_quoted(subject)}'
        if context is not None:
            context = as_context(context)  # the server must compute the same probability
            more += f',"context":{encode(context).decode()}'
        if arms is not None:
            more += f',"arms":{encode(list(arms)).decode()}'

        control = policy.control_among(places)
        holdout = control is not None and (
            self._uniform() < policy.holdout_share
            if subject is None
            else policy.is_held_out(subject)
        )
        if holdout:
            probabilities, more = (
                [float(one == control) for one in places],
                more + ',"holdout":true',
            )
        else:
            probabilities = policy.probabilities(places, context)
        if subject is None:
            # Scaling by the rounded total means that an arm with probability 0 is never drawn.
            ends = list(accumulate(probabilities))
            index = bisect_right(ends, self._uniform() * ends[-1])
        else:
            index = policy.subject_draws.draw(subject + tag, now, places, probabilities)

        id_, arm = policy.id_prefix + os.urandom(16).hex(), policy.arms[places[index]]
        item = (
            f'{{"decision_id":"{id_}","at":{int(now * 1000)},"arm":{_quoted(arm)},'
            f'"probability":{probabilities[index]!r}{more}}}'
        )
        is_kept = self.outbox.add_decision(experiment, policy.as_uploaded, item)
        return make_decision(
            arm,
            id_ if is_kept else id_ + DROPPED,
            copied(policy.payloads[places[index]]),
            probabilities[index],
            datetime.fromtimestamp(now + policy.window_seconds, UTC),
            holdout,
            policy.objective,
            None,
            _named(policy, places, probabilities) if distribution else None,
        )

    def _open(self, policy: Policy, subject: str, role: _Role) -> Decision | None:
        if not (kept := self._remembered.get(f"{policy.id_prefix}{role} {subject}")):
            return None
        arm, id_, probability, end, holdout, distribution = kept
        if end <= datetime.now(UTC):
            return None
        payload = copied(policy.payloads[policy.places[arm]]) if arm in policy.places else None
        return make_decision(
            arm,
            id_,
            payload,
            probability,
            end,
            holdout,
            policy.objective,
            None,
            copied(distribution),
        )

    def _remember(self, policy: Policy, subject: str, role: _Role, decision: Decision) -> None:
        key = f"{policy.id_prefix}{role} {subject}"  # a reset changes the prefix
        self._remembered[key] = _fields_to_keep(decision)
        self._remembered.move_to_end(key)
        if len(self._remembered) > _REMEMBERED:
            self._remembered.popitem(last=False)


def _named(policy: Policy, places: list[int], probabilities: list[float]) -> dict[str, float]:
    return {
        policy.arms[place]: probability
        for place, probability in zip(places, probabilities, strict=True)
    }
