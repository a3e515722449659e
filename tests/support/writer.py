"""The writer's committer in the test's own process, on a server's database."""

from contextlib import closing, contextmanager

from longarm.database.connection import Database
from longarm.decisions.preparing import prepare_act, prepare_reference
from longarm.decisions.tasks import ActTask, FeedbackTask
from longarm.keys.model import ADMIN
from longarm.runtime.committer import Committer, JoinedTasks
from longarm.server.engine import STORES


@contextmanager
def committing(database_url):
    """Yields a function that commits one turn of tasks and returns their items' results."""
    with closing(Database(database_url)) as database:
        committer = Committer(database, STORES)

        def commit(*tasks):
            batches = [JoinedTasks(task, list(task.items)) for task in tasks]
            committer.commit(batches)
            return [result for batch in batches for result in batch.results]

        yield commit


def acts(name, *requests):
    return ActTask(
        ADMIN, name, [prepare_act(ADMIN, None, {"experiment": name} | r) for r in requests]
    )


def report(name, decision, **values):
    request = prepare_reference(ADMIN, {"decision_id": decision["decision_id"], **values})
    return FeedbackTask(ADMIN, name, [request])
