"""An `/act` whose answer is a flag's value."""

from collections.abc import Sequence

from longarm.decisions import acting
from longarm.decisions.batches import Results
from longarm.decisions.preparing import Act
from longarm.decisions.schemas import ActAnswer
from longarm.decisions.storage.workspaces import StoredWorkspace
from longarm.decisions.tasks import ActTask


class FlagTask(ActTask):
    def run_in(self, space: StoredWorkspace, items: Sequence[Act]) -> Results[ActAnswer]:
        """A flag has one type, so where some of its values are fractions, 0 is sent as 0.0."""
        answers = acting.act(space, items, self.caller, prefetches=True)
        if float in map(type, space.experiment.catalog.payloads.values()):
            for answer in answers:
                if isinstance(answer, dict) and type(answer["payload"]) is int:
                    answer["payload"] = float(answer["payload"])
        return answers
