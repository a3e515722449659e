"""Code that acts and gives feedback in one experiment, ready to paste and run."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

from longarm.dashboard.summary import Summary
from longarm.experiments.schemas import Description


@dataclass(frozen=True)
class Snippets:
    url: str
    needs_key: bool
    summary: Summary

    @property
    def settings(self) -> Description:
        return self.summary.settings

    def by_language(self) -> dict[str, str]:
        sdks = {"Python": self._python(), "TypeScript": self._typescript()}
        # With a private context the device picks the arm, and `/act` refuses every request.
        return sdks if self.settings.has_private_context else {"curl": self._curl(), **sdks}

    def _curl(self) -> str:
        experiment = {"experiment": self.settings.name}
        act = experiment | self._act_fields()
        if self.settings.privacy:
            note = "# Outcomes must be noised before they are sent, so report them with an SDK."
            return f"{self._post('/act', _literal(act))}\n\n{note}"
        feedback = experiment | {self.settings.objective: self._outcome()}
        posts = [
            # The shell's quotes are closed around $ID only, so users' text is never expanded.
            self._post(path, f'{_literal(body)[:-1]}, "request_id": "') + """$ID'"}'"""
            for path, body in (("/act", act), ("/feedback", feedback))
        ]
        return "\n\n".join(["ID=try-$(od -An -N8 -tx8 /dev/urandom | tr -d ' ')", *posts])

    def _post(self, path: str, body: str) -> str:
        key = ' -H "Authorization: Bearer $LONGARM_KEY"' if self.needs_key else ""
        return f"curl {shlex.quote(self.url + path)}{key} \\\n  -d {shlex.quote(body)}"

    def _python(self) -> str:
        client = self._client_class()
        arguments = [_literal(self.url), *_keywords(self._client_options())]
        lines = "".join(f"    {one},\n" for one in arguments)
        options = f"\n{lines}" if len(arguments) > 1 else arguments[0]
        choices = ", ".join(_keywords(self._act_options()))
        note = "# The key is read from LONGARM_KEY.\n" if self.needs_key else ""
        return (
            f"from longarm_client import {client}\n\n{note}"
            f"with {client}({options}) as client:\n"
            f"    decision = client.act({_literal(self.settings.name)}, {choices})\n"
            "    print(decision.arm)\n"
            f"    client.feedback(decision, {self.settings.objective}={self._outcome()})"
        )

    def _typescript(self) -> str:
        client = self._client_class()
        key = {"key": "process.env.LONGARM_KEY"} if self.needs_key else {}
        given = key | _literals(self._client_options())
        options = f", {_object(given)}" if given else ""
        name, choices = _literal(self.settings.name), _object(_literals(self._act_options()))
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

    def _client_options(self) -> dict[str, Any]:
        if not (privacy := self.settings.privacy):
            return {}
        return privacy.model_dump(exclude={"mechanism"} if privacy.context else None)

    def _act_options(self) -> dict[str, Any]:
        fields, privacy = self._act_fields(), self.settings.privacy
        if privacy and privacy.context:
            fields["context"] = {key: values[0] for key, values in privacy.context.items()}
        return fields | {"fallback": self._usual_arm()}

    def _act_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"arms": self._arms()} if self._brings_arms() else {}
        return fields | ({"baseline": self._usual_arm()} if self.settings.needs_baseline else {})

    def _usual_arm(self) -> str:
        holdout = self.settings.holdout
        return (holdout and holdout.arm) or self._arms()[0]

    def _arms(self) -> list[str]:
        active = self.summary.pause_choices
        # The order of brought arms changes when one is added to the settings, so they are sorted.
        return (sorted(active) if self._brings_arms() else active)[:2] or ["a", "b"]

    def _brings_arms(self) -> bool:
        return self.summary.has_brought_arms or not self.settings.active_arms()

    def _outcome(self) -> float:
        """An example outcome: 1, or else the nearest value that the experiment accepts."""
        privacy, bounds = self.settings.privacy, self.settings.feedback.bounds
        low, high = (privacy.low, privacy.high) if privacy else bounds or (1, 1)
        return min(max(1, low), high)


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _literals(fields: dict[str, Any]) -> dict[str, str]:
    return {name: _literal(value) for name, value in fields.items()}


def _keywords(fields: dict[str, Any]) -> list[str]:
    return [f"{name}={_python_literal(value)}" for name, value in fields.items()]


def _python_literal(value: Any) -> str:
    """As `repr`, but with the double quotes that the rest of the snippet has."""
    if isinstance(value, dict):
        pairs = (f"{_literal(key)}: {_python_literal(one)}" for key, one in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_python_literal, value))}]"
    return _literal(value) if isinstance(value, str) else repr(value)


def _object(fields: dict[str, str]) -> str:
    parts = [f"{name}: {value}" for name, value in fields.items()]
    if len(parts) <= 2:
        return "{ " + ", ".join(parts) + " }"
    return "{\n" + "".join(f"  {part},\n" for part in parts) + "}"
