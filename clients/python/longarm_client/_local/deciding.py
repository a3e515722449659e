"""One process's decisions and reports, from the call to the outbox."""

import os
import time
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import accumulate
from json.encoder import encode_basestring_ascii
from random import Random
from typing import Any

from longarm_client._decision import Decision
from longarm_client._errors import invalid
from longarm_client._local.outbox import Outbox
from longarm_client._local.policy import Policy
from longarm_client._values import as_context, encode

DROPPED = "_"
"""It ends the id of a decision that was dropped."""

_REMEMBERED_SUBJECTS = 50_000
_LONGEST_ID = 256
_NO_CONTEXT: dict[str, Any] = {}


class Deciding:
    def __init__(self, outbox: Outbox, random: Random) -> None:
        self.outbox = outbox
        self._uniform = random.random
        self._of_subject: OrderedDict[tuple[str, str], Decision] = OrderedDict()

    def act(
        self,
        experiment: str,
        policy: Policy,
        context: Mapping[str, Any] | None,
        arms: Sequence[str] | None,
        subject: str | None,
        distribution: bool,
    ) -> Decision:
        places, more = policy.candidates(arms), ""
        if subject is not None:
            if not (isinstance(subject, str) and len(subject) <= _LONGEST_ID):
                raise invalid(f"subject: it must be an id of at most {_LONGEST_ID} characters")
            kept = self.open_decision(experiment, policy, subject)
            if kept and policy.places.get(kept.arm) in places:
                return kept
            more = f',"subject":{encode_basestring_ascii(subject)}'
        if context is not None:
            context = as_context(context)  # the server checks the probability with this
            more += f',"context":{encode(context).decode()}'
        if arms is not None:
            more += f',"arms":{encode(list(arms)).decode()}'

        control = policy.held_out_on(places, subject, self._uniform())
        if control is None:
            chances = policy.probabilities(places, context or _NO_CONTEXT)
        else:
            chances, more = [float(one == control) for one in places], more + ',"holdout":true'
        # Scaling by the rounded total means that an arm with probability 0 is never drawn.
        ends = list(accumulate(chances))
        index = bisect_right(ends, self._uniform() * ends[-1])

        id_, now, place = policy.id_prefix + os.urandom(16).hex(), time.time(), places[index]
        item = (
            f'{{"decision_id":"{id_}","at":{int(now * 1000)},"arm":{policy.arms_as_json[place]},'
            f'"probability":{chances[index]!r}{more}}}'
        )
        is_kept = self.outbox.add_decision(experiment, policy.as_uploaded, item)
        decision = Decision(
            arm=policy.arms[place],
            decision_id=id_ if is_kept else id_ + DROPPED,
            payload=policy.payloads[place],
            probability=chances[index],
            expires_at=datetime.fromtimestamp(now + policy.window_seconds, UTC),
            holdout=control is not None,
            objective=policy.objective,
        )
        if distribution:
            names = (policy.arms[one] for one in places)
            decision = replace(decision, distribution=dict(zip(names, chances, strict=True)))
        if subject is not None:
            self._remember((experiment, subject), decision)
        return decision

    def open_decision(self, experiment: str, policy: Policy, subject: str) -> Decision | None:
        found = self._of_subject.get((experiment, subject))
        is_open = found and found.expires_at and datetime.now(UTC) < found.expires_at
        return (
            found
            if found and is_open and str(found.decision_id).startswith(policy.id_prefix)
            else None
        )

    def _remember(self, key: tuple[str, str], decision: Decision) -> None:
        self._of_subject.pop(key, None)
        self._of_subject[key] = decision
        if len(self._of_subject) > _REMEMBERED_SUBJECTS:
            self._of_subject.popitem(last=False)
