"""A reply, as the events that the Anthropic, OpenAI and Gemini APIs stream."""

import itertools
import json
from typing import NamedTuple

_ids = itertools.count(1)


class Call(NamedTuple):
    tool: str
    arguments: dict | str  # text for a free-form tool, such as Codex's patches
    namespace: str | None = None


def anthropic(reply, request):
    message = {
        "id": f"msg_{next(_ids)}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [],
        "stop_reason": None,
        "usage": {"input_tokens": 100, "output_tokens": 1},
    }
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    end = {"stop_reason": "tool_use" if isinstance(reply, Call) else "end_turn"}
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": end, "usage": {"output_tokens": 20}}
    yield {"type": "message_stop"}


def openai(reply, request):
    number = next(_ids)
    if isinstance(reply, Call):
        item = {"call_id": f"call_{number}", "name": reply.tool, "namespace": reply.namespace}
        if isinstance(reply.arguments, str):
            item |= {"type": "custom_tool_call", "input": reply.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(reply.arguments)}
    else:
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def gemini(reply, request):
    if isinstance(reply, Call):
        part = {"functionCall": {"name": reply.tool, "args": reply.arguments}}
    else:
        part = {"text": reply}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


def stream(path, reply, request):
    api = anthropic if "/messages" in path else openai if "/responses" in path else gemini
    return "".join(
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in api(reply, request)
    )


def aside():
    """Satisfies any of the CLIs' requests that is not streamed, such as a count of tokens."""
    return json.dumps({"input_tokens": 100, "totalTokens": 100, **next(gemini("{}", {}))})


def conversation(request):
    """The text of the whole conversation, and of the part since the model last spoke."""
    items = request.get("messages") or request.get("input") or request.get("contents") or []
    news = []
    for item in items:
        ours = item.get("role") in ("assistant", "model") or item.get("type", "").endswith("_call")
        news = [] if ours else [*news, item]
    return _text(items), _text(news)


def _text(value):
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(_text, value)) if isinstance(value, list) else str(value)
