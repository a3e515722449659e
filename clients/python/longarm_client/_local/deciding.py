"""One process's decisions and reports, from the call to the outbox."""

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
"""It ends the id of a decision that was dropped."""

_REMEMBERED = 50_000
_LONGEST_ID = 256

_Role = Literal["own", "stand-in", "last"]
"""A subject's own decision is theirs for its window. A stand-in is served while its arm cannot be,
and during a pause. From then on, the last one that was served is remembered too."""

_Remembered = tuple[str, str, float, datetime, bool, Mapping[str, float] | None]
"""A decision's arm, id, probability, end, group and distribution. As a `Decision` it would take
several times the memory, and keep the garbage collector busy."""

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
            # That their own arm won an earlier draw says something of the arms that lost it. So a
            # stand-in for another offer, which may have new arms beside those, is drawn afresh.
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
        """The open decision that a report on this subject goes to."""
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
        """`tag` is hashed with the subject."""
        now, more = time.time(), "" if subject is None else f',"subject":{_quoted(subject)}'
        if context is not None:
            context = as_context(context)  # as the server reads it, to check the probability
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
