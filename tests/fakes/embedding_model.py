"""A synthetic embedding model, in real ONNX and tokenizer files, and a hub that serves it."""

import hashlib
import json
import struct

from tests.fakes.http import Response, StandIn


def model_files(meanings):
    """Each list of words in `meanings` shares one direction; other words have none."""
    words = {"[UNK]": None} | {word: axis for axis, group in enumerate(meanings) for word in group}
    table = [float(axis == meaning) for meaning in words.values() for axis in range(len(meanings))]
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": {w: i for i, w in enumerate(words)}, "unk_token": "[UNK]"},
    }
    return {
        "onnx/model.onnx": _lookup_graph(table, len(words), len(meanings)),
        "tokenizer.json": json.dumps(tokenizer).encode(),
    }


class Hub(StandIn):
    def __init__(self, files):
        super().__init__()
        self.files = files

    def __enter__(self):
        super().__enter__()

        def head(handler):
            response = self._file(handler.path)
            handler.reply(Response(b"", response.status, response.headers))

        self._server.RequestHandlerClass.do_HEAD = head
        return self

    def respond(self, request):
        return self._file(request.path)

    def _file(self, path):
        if not (body := self.files.get(path.split("/", 5)[-1])):
            return Response(status=404, headers={"x-error-code": "EntryNotFound"})
        etag = hashlib.sha256(body).hexdigest()
        return Response(body, headers={"etag": etag, "x-repo-commit": "0" * 40, "content-length": len(body)})


def _lookup_graph(table, rows, columns):
    """One Gather node, written with the field numbers of onnx.proto to spare the tests that package."""

    def value(name, element_type):
        return _message((1, name), (2, _message((1, _message((1, element_type))))))

    floats = struct.pack(f"<{len(table)}f", *table)
    graph = _message(
        (1, _message((1, b"table"), (1, b"input_ids"), (2, b"hidden"), (4, b"Gather"))),
        (2, b"lookup"),
        (5, _message((1, rows), (1, columns), (2, 1), (8, b"table"), (9, floats))),
        (11, value(b"input_ids", 7)),
        (12, value(b"hidden", 1)),
    )
    return _message((1, 8), (7, graph), (8, _message((2, 13))))


def _message(*fields):
    return b"".join(
        _varint(number << 3) + _varint(value)
        if isinstance(value, int)
        else _varint(number << 3 | 2) + _varint(len(value)) + value
        for number, value in fields
    )


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
