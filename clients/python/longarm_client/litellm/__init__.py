"""Routes LiteLLM's `Router`, or its proxy, by an experiment. It needs the `litellm` extra.

The experiment's arms are named after LiteLLM's model groups. See docs/guides/gateway.md.
"""

from longarm_client.litellm._callback import callback
from longarm_client.litellm._router import LongarmRouter, decision_id

__all__ = ["LongarmRouter", "callback", "decision_id"]
