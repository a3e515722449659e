"""Builds the answers of `/act` from its decisions."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import json

from longarm.common.errors import RefusalError
from longarm.common.instants import SECOND
from longarm.decisions.batches import Results, merged
from longarm.decisions.ids import ids_of
from longarm.decisions.model import Decision
from longarm.decisions.preparing import Act, decisions_in
from longarm.decisions.schemas import ActAnswer, ChosenArm
from longarm.decisions.workspace import Workspace
from longarm.experiments.model import Experiment


def answers(
    space: Workspace, requests: Sequence[Act], results: Results[Decision], fields: Collection[str]
) -> Results[ActAnswer]:
    """Each of `results` is a refusal, which is passed on, or the first decision of an answer."""
    experiment = space.experiment
    firsts = [one for one in results if not isinstance(one, RefusalError)]
    objective, privacy = experiment.settings.objective, experiment.settings.privacy
    columns = firsts, ids_of(experiment.log, firsts), _payloads(experiment, firsts)
    made: list[ActAnswer] = [
        {
            "decision_id": id_,
            "arm": one.arm,
            "payload": payload,
            "probability": one.choice.probabilities[one.choice.index],
            "distribution": None,
            "expires_at": datetime.fromtimestamp((one.expires_at - one.choice.lag) / SECOND, UTC),
            "holdout": one.choice.holdout,
            "objective": objective,
            "privacy": privacy,
            "ranking": None,
            "backups": None,
        }
        for one, id_, payload in zip(*columns, strict=True)
    ]
    found = merged(results, made)
    if "distribution" in fields or "count" in fields or "backups" in fields:
        for request, first, answer in zip(requests, results, found, strict=True):
            if isinstance(first, Decision) and not isinstance(answer, RefusalError):
                _add_what_was_asked(space, request, first, answer)
    return found


def largest_answer(space: Workspace, request: Act, earlier: Decision | None) -> int:
    """An upper bound on the answer's size in bytes, without the payloads that the request sent."""
    catalog = space.experiment.catalog
    listed = decisions_in(request) + (request.get("count") is not None)
    size = listed * catalog.payload_bytes + request.get("distribution", False) * catalog.names_bytes
    group = space.rows.group(earlier) if earlier else ()
    return size + sum(len(one.choice.payload or "") for one in group)


def _add_what_was_asked(space: Workspace, request: Act, first: Decision, answer: ActAnswer) -> None:
    if request.get("distribution"):
        answer["distribution"] = first.distribution()
    group = space.rows.group(first)
    if request.get("count") is not None:
        answer["ranking"] = _listed(space.experiment, [one for one in group if not one.is_backup])
    if request.get("backups") is not None:
        answer["backups"] = _listed(space.experiment, [one for one in group if one.is_backup])


def _listed(experiment: Experiment, decisions: Sequence[Decision]) -> list[ChosenArm]:
    columns = decisions, ids_of(experiment.log, decisions), _payloads(experiment, decisions)
    return [
        ChosenArm(decision_id=id_, arm=one.arm, payload=payload, probability=one.probability)
        for one, id_, payload in zip(*columns, strict=True)
    ]


def _payloads(experiment: Experiment, decisions: Sequence[Decision]) -> list[Any]:
    configured = experiment.catalog.payloads
    return [
        json.decode(one.choice.payload) if one.choice.payload else configured.get(one.arm)
        for one in decisions
    ]
