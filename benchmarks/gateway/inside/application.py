"""An application with a LiteLLM router. It reads a wave of calls a line, and writes the answers."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

import litellm
import openai
from spend_log import spend_log

from longarm_client.litellm import LongarmRouter, decision_id


def blocking(router: LongarmRouter, call: dict[str, Any]) -> tuple[str, str | None]:
    response = router.completion(**call)
    if call["stream"]:
        return "".join(map(_words, response)), decision_id(response)
    return response.choices[0].message.content, decision_id(response)


async def awaited(router: LongarmRouter, call: dict[str, Any]) -> tuple[str, str | None]:
    response = await router.acompletion(**call)
    if call["stream"]:
        return "".join([_words(chunk) async for chunk in response]), decision_id(response)
    return response.choices[0].message.content, decision_id(response)


def _words(chunk: Any) -> str:
    return "".join(choice.delta.content or "" for choice in chunk.choices)


async def answer(router: LongarmRouter, call: dict[str, Any], blocks: bool) -> object:
    try:
        return await (
            asyncio.to_thread(blocking, router, call) if blocks else awaited(router, call)
        )
    except openai.APIError:
        return None, None


async def main() -> None:
    config = json.loads(Path("config.yaml").read_text())
    litellm.callbacks, litellm.suppress_debug_info = [spend_log], True
    models = litellm.Router(config["model_list"], **config["router_settings"])
    router = LongarmRouter(models, **config["callback_settings"]["longarm"]["auto"])
    while line := await asyncio.to_thread(sys.stdin.readline):
        calls = (answer(router, call, at % 3 == 0) for at, call in enumerate(json.loads(line)))
        print(json.dumps(await asyncio.gather(*calls)), flush=True)


asyncio.run(main())
