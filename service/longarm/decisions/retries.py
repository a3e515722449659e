"""Recognises a request that is sent again, even after its subject has been erased."""

from collections.abc import Collection

from longarm.decisions.ids import erased_form
from longarm.decisions.model import SeenRequest
from longarm.decisions.workspace import Workspace


def load_requests(space: Workspace, ids: Collection[str], bounded: bool) -> None:
    if space.experiment.state.has_erasures:
        ids = [*ids, *(erased_form(space.experiment, one) for one in ids)]
    space.rows.load_requests(ids, bounded)


def seen_request(space: Workspace, request_id: str, public: bool) -> SeenRequest | None:
    requests = space.rows.requests
    seen = requests.get((request_id, public))
    if seen or not space.experiment.state.has_erasures:
        return seen
    return requests.get((erased_form(space.experiment, request_id), public))
