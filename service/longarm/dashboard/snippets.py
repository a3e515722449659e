"""Code that acts and gives feedback in one experiment, ready to paste and run."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

from longarm.experiments.schemas import Description
from longarm.reports.schemas import Report


@dataclass(frozen=True)
class Snippets:
    url: str
    needs_key: bool
    settings: Description
    report: Report

    def by_language(self) -> dict[str, str]:
        return {"curl": self._curl(), "Python": self._python(), "TypeScript": self._typescript()}

    def _curl(self) -> str:
        experiment = {"experiment": self.settings.name}
        act = experiment | self._act_fields()
        if self.settings.privacy:
            note = "# Outcomes must be noised before they are sent, so report them with an SDK."
            return f"{self._post('/act', _literal(act))}\n\n{note}"
        feedback = experiment | {self.settings.objective: self._outcome()}
        posts = [
            # Ends the shell's quotes around $ID, and nowhere in users' text.
            self._post(path, f'{_literal(body)[:-1]}, "request_id": "') + """$ID'"}'"""
            for path, body in (("/act", act), ("/feedback", feedback))
        ]
        return "\n\n".join(["ID=try-$(od -An -N8 -tx8 /dev/urandom | tr -d ' ')", *posts])

    def _post(self, path: str, body: str) -> str:
        key = ' -H "Authorization: Bearer $LONGARM_KEY"' if self.needs_key else ""
        return f"curl {shlex.quote(self.url + path)}{key} \\\n  -d {shlex.quote(body)}"

    def _python(self) -> str:
        client = self._client_class()
        options = "".join(f", {name}={value}" for name, value in self._client_options().items())
        choices = ", ".join(f"{name}={value}" for name, value in self._act_options().items())
        note = "# The key is read from LONGARM_KEY.\n" if self.needs_key else ""
        return (
            f"from longarm_client import {client}\n\n{note}"
            f"with {client}({_literal(self.url)}{options}) as client:\n"
            f"    decision = client.act({_literal(self.settings.name)}, {choices})\n"
            "    print(decision.arm)\n"
            f"    client.feedback(decision, {self.settings.objective}={self._outcome()})"
        )

    def _typescript(self) -> str:
        client = self._client_class()
        key = {"key": "process.env.LONGARM_KEY"} if self.needs_key else {}
        options = f", {_object(given)}" if (given := key | self._client_options()) else ""
        name, choices = _literal(self.settings.name), _object(self._act_options())
        outcome = _object({self.settings.objective: str(self._outcome())})
        return (
            f'import {{ {client} }} from "longarm-client";\n\n'
            f"const client = new {client}({_literal(self.url)}{options});\n"
            f"const decision = await client.act({name}, {choices});\n"
            "console.log(decision.arm);\n"
            f"await client.feedback(decision, {outcome});"
        )

    def _client_class(self) -> str:
        return "PrivateClient" if self.settings.privacy else "Client"

    def _client_options(self) -> dict[str, str]:
        return {name: _literal(value) for name, value in self.settings.privacy or ()}

    def _act_options(self) -> dict[str, str]:
        fields = self._act_fields() | {"fallback": self._usual_arm()}
        return {name: _literal(value) for name, value in fields.items()}

    def _act_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {} if self.settings.arms else {"arms": self._arms()}
        return fields | ({"baseline": self._usual_arm()} if self.settings.needs_baseline else {})

    def _usual_arm(self) -> str:
        holdout = self.settings.holdout
        return (holdout and holdout.arm) or self._arms()[0]

    def _arms(self) -> list[str]:
        return [arm.name for arm in self.report.arms if arm.status == "active"][:2] or ["a", "b"]

    def _outcome(self) -> float:
        """1, or the nearest value that the experiment takes."""
        privacy, bounds = self.settings.privacy, self.settings.feedback.bounds
        low, high = (privacy.low, privacy.high) if privacy else bounds or (1, 1)
        return min(max(1, low), high)


def _literal(value: Any) -> str:
    """JSON's strings, numbers and lists mean the same in Python and in TypeScript."""
    return json.dumps(value, ensure_ascii=False)


def _object(fields: dict[str, str]) -> str:
    parts = [f"{name}: {value}" for name, value in fields.items()]
    if len(parts) <= 2:
        return "{ " + ", ".join(parts) + " }"
    return "{\n" + "".join(f"  {part},\n" for part in parts) + "}"
