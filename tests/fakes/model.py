"""A chat completions stand-in. Its replies are synthetic: a rule, not a language model, makes them."""

import json
import re
import threading
import time
import zlib

from tests.fakes.http import Response, StandIn

ANGLES = [
    "methods", "evaluation", "limitations", "applications", "theory",
    "benchmarks", "efficiency", "robustness", "history", "data",
]  # fmt: skip
MOST_SENTENCES = 8
PASSAGE = re.compile(r"\[@(\w+)\] (.+)")
CITED_SENTENCE = re.compile(r"(\w.{15,}?) ?\[@(\w+)\](?: ?\[@\w+\])*[.!?]")


def tool_call(name, /, **arguments):
    """One entry of a message's `tool_calls`. Equal calls have equal ids."""
    text = json.dumps(arguments)
    return {
        "id": f"call_{zlib.crc32((name + text).encode()):08x}",
        "type": "function",
        "function": {"name": name, "arguments": text},
    }


def calling(*calls):
    """An assistant message that makes these tool calls."""
    return {"role": "assistant", "content": None, "tool_calls": list(calls)}


def refusal(status, message, headers=None, **fields):
    """An error in OpenAI's shape."""
    return Response({"error": {"message": message, **fields}}, status, headers or {})


def topic_of(body):
    return next(message["content"] for message in body["messages"] if message["role"] == "user")


def tools_of(body):
    return [tool["function"]["name"] for tool in body.get("tools", [])]


def schema_of(body):
    """The title of the JSON schema that a request asks for, if any."""
    return body.get("response_format", {}).get("json_schema", {}).get("name")


def evidence_in(body):
    """(key, sentence) pairs: what children's summaries cite, then the first sentence of each passage."""
    cited, passages = {}, {}
    for message in body["messages"]:
        if message["role"] not in ("user", "tool"):
            continue
        for line in message["content"].splitlines():
            if passage := PASSAGE.fullmatch(line):
                passages.setdefault(passage[1], re.split(r"(?<=[.!?])\s+(?=[A-Z])", passage[2])[0])
            else:
                for sentence, key in CITED_SENTENCE.findall(line):
                    cited.setdefault(key, sentence)
    cited.pop("key", None)  # instructions show the form of a citation with this word
    return [*cited.items(), *(pair for pair in passages.items() if pair[0] not in cited)], len(cited)


class FakeModel(StandIn):
    """By default a researcher whose reply depends on the request alone.

    `script(body)` may return assistant text, a message, a `Response`, or None for the default.
    `structured[title](body)` returns the object for a request with the JSON schema of that title.
    """

    def __init__(self, breadth=2, delay=0.0):
        super().__init__()
        self.breadth = breadth
        self.delay = delay
        self.script = lambda body: None
        self.structured = {}
        self.calls = []
        self.input_tokens = self.output_tokens = 0
        self._lock = threading.Lock()

    @property
    def base_url(self):
        return f"{self.url}/v1"

    @property
    def billed(self):
        """All the input and output tokens that it has reported."""
        return self.input_tokens + self.output_tokens

    def respond(self, request):
        if not request.path.endswith("/chat/completions"):
            return refusal(404, "Unknown path.")
        body = request.json
        self.calls.append(body)
        time.sleep(self.delay)
        answer = self.script(body)
        if answer is None:
            answer = self.default(body)
        if isinstance(answer, Response):
            return answer
        return self.completion(body, {"content": answer} if isinstance(answer, str) else answer)

    def default(self, body):
        if title := schema_of(body):
            return json.dumps(self.structured[title](body) if title in self.structured else {})
        topic, tools = topic_of(body), tools_of(body)
        if not any(message["role"] == "tool" for message in body["messages"]):
            if "research" in tools:
                return calling(*(tool_call("research", topic=f"{topic} {a}") for a in ANGLES[: self.breadth]))
            if "search_papers" in tools:
                return calling(tool_call("search_papers", query=topic))
        evidence, cited = evidence_in(body)
        # Spread over the children's sentences, so that every branch is heard at the root.
        chosen = evidence[: cited : -(-cited // MOST_SENTENCES)] if cited else evidence[:3]
        findings = " ".join(f"{sentence.rstrip('.!? ')} [@{key}]." for key, sentence in chosen)
        return f"{findings or 'No evidence was found.'}\n\n## Open questions\n\n- What remains untested?"

    def completion(self, body, message):
        """Wrap a message as a reply that keeps to the output cap and reports four characters a token."""
        message = {"role": "assistant", "content": None} | message
        calls = message.get("tool_calls")
        finish = "tool_calls" if calls else "stop"
        written = len(str(message["content"] or "")) + (len(json.dumps(calls)) if calls else 0)
        output = written // 4 + 1
        cap = self.cap(body)
        if cap is not None and output > cap:
            output, finish = cap, "length"
            message = {"role": "assistant", "content": str(message["content"] or "")[: cap * 4]}
        read = len(json.dumps([body["messages"], body.get("tools", [])], ensure_ascii=False)) // 4
        with self._lock:
            self.input_tokens += read
            self.output_tokens += output
        return Response(
            {
                "id": "chatcmpl-synthetic",
                "object": "chat.completion",
                "model": body["model"],
                "choices": [{"index": 0, "message": message, "finish_reason": finish}],
                "usage": {"prompt_tokens": read, "completion_tokens": output, "total_tokens": read + output},
            }
        )

    def cap(self, body):
        return body.get("max_completion_tokens", body.get("max_tokens"))
