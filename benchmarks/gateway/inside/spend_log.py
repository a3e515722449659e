"""Runs beside LiteLLM, and writes its own count of each call's cost to a file."""

from pathlib import Path
from typing import Any

from litellm.integrations.custom_logger import CustomLogger


class SpendLog(CustomLogger):  # type: ignore[misc]
    def log_success_event(self, kwargs: dict[str, Any], *_: Any, **__: Any) -> None:
        logged = kwargs["standard_logging_object"]
        with Path("spend.log").open("a") as file:
            file.write(f"{logged['litellm_call_id']} {logged['response_cost']}\n")

    async def async_log_success_event(self, kwargs: dict[str, Any], *_: Any, **__: Any) -> None:
        self.log_success_event(kwargs)


spend_log = SpendLog()
