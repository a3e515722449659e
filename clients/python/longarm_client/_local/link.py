"""One process's link to the server. One thread fetches policies, and another uploads."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from longarm_client._acting import logger
from longarm_client._attempts import parsed
from longarm_client._errors import LongarmError, UnavailableError, from_problem, unreadable
from longarm_client._local.outbox import Outbox, UploadBatch
from longarm_client._local.policy import Policy
from longarm_client._runners import SyncRunner
from longarm_client._steps import Call

Policies = dict[str, Policy | LongarmError]
"""Each experiment's latest policy, or the error that explains why it has none."""

_LONGEST_UPLOAD_PAUSE = 1.0


class ServerLink:
    def __init__(
        self, runner: SyncRunner, policies: Policies, outbox: Outbox, pause: float
    ) -> None:
        self._runner, self._policies, self._outbox = runner, policies, outbox
        self._sending = threading.Lock()
        self._stopping = threading.Event()
        self._failing: set[str] = set()
        self._refusal: LongarmError | None = None
        self.refreshed = threading.Event()
        # These two calls import modules, so they are made before the threads start. A child that is
        # forked while another thread is importing would hang on the import lock.
        runner._pool.get(), "host".encode("idna")
        jobs = (self._refresh, pause), (self._upload, min(pause, _LONGEST_UPLOAD_PAUSE))
        self._threads = [
            threading.Thread(target=self._repeat, args=job, name="longarm", daemon=True)
            for job in jobs
        ]
        for thread in self._threads:
            thread.start()

    def flush(self) -> LongarmError | None:
        """Uploads all that waits, and returns the server's first refusal since the last flush."""
        with self._sending:
            self._send_waiting()
            if self._outbox.has_drops:
                self._send_waiting()
            refusal, self._refusal = self._refusal, None
        return refusal

    def close(self) -> None:
        self._stopping.set()
        try:
            self.flush()
        finally:
            for thread in self._threads:
                thread.join()
            self._runner.close()

    def _repeat(self, job: Callable[[], None], pause: float) -> None:
        job()
        while not self._stopping.wait(pause):
            job()

    def _refresh(self) -> None:
        for name, known in list(self._policies.items()):
            if self._stopping.is_set():
                break
            try:
                self._policies[name] = self._fetch(
                    name, known if isinstance(known, Policy) else None
                )
                self._failing.discard(f"policy of {name}")
            except LongarmError as error:
                if not (isinstance(known, Policy) and isinstance(error, UnavailableError)):
                    self._policies[name] = error
                self._warn(f"policy of {name}", error)
        if all(not isinstance(one, UnavailableError) for one in self._policies.values()):
            self.refreshed.set()

    def _fetch(self, name: str, known: Policy | None) -> Policy:
        call = Call("GET", f"/experiments/{name}/policy", etag=known.etag if known else None)
        response = self._runner._send(call)
        if known and response.status_code == 304:
            return known
        try:
            return Policy(parsed(response), response.headers.get("ETag"))
        except (LookupError, TypeError, ValueError, AttributeError):
            raise unreadable("a policy") from None

    def _upload(self) -> None:
        with self._sending, suppress(LongarmError):
            self._send_waiting()

    def _send_waiting(self) -> None:
        for batch in self._outbox.waiting():
            self._outbox.seal(batch)
            try:
                decisions, reports = self._send(batch)
            except LongarmError as error:
                self._warn("upload", error)
                raise
            self._failing.discard("upload")
            if refusals := decisions + reports:
                logger.warning("the server refused %d uploads: %s", len(refusals), refusals[0])
                self._refusal = self._refusal or refusals[0]
            self._outbox.finish(batch, len(decisions))

    def _send(self, batch: UploadBatch) -> tuple[list[LongarmError], list[LongarmError]]:
        """Returns the refusals of the batch's decisions, and those of its other items.

        It raises an error if the batch should be sent again.
        """
        try:
            answer = parsed(self._runner._send(Call("POST", "/upload", batch.body())))
        except LongarmError as error:
            if isinstance(error, UnavailableError) or error.status == 401:
                raise
            return [error] * len(batch.decisions), [error] * (
                len(batch.reports) + bool(batch.dropped)
            )
        match answer:
            case {"decisions": list(decisions), "reports": list(reports)}:
                return _refusals(decisions), _refusals(reports)
        raise unreadable("an upload's results")

    def _warn(self, what: str, error: LongarmError) -> None:
        """Logs only the first failure of each outage."""
        if what not in self._failing:
            self._failing.add(what)
            logger.warning("the %s failed, and will be tried again: %s", what, error)


def _refusals(results: list[Any]) -> list[LongarmError]:
    problems = (one.get("error") for one in results if isinstance(one, dict))
    found = [error for error in map(from_problem, problems) if error]
    for error in found:
        if error.status == 503:
            raise error
    return found
