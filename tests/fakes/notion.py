"""A Notion workspace that enforces the API's documented limits.

Replies have the shape of recorded ones. The wording of the 429 and of the length errors is synthetic.
"""

import re
import threading
import uuid
from urllib.parse import urlsplit

from tests.fakes.http import Response, StandIn

KEY = "ntn_synthetic_key"
TEXT_BLOCKS = {"paragraph", "heading_1", "heading_2", "heading_3", "quote", "code"}
TEXT_BLOCKS |= {"bulleted_list_item", "numbered_list_item"}
OTHER_BLOCKS = {"divider", "equation", "table", "table_row", "link_to_page"}
LANGUAGES = {"plain text", "python", "bash", "shell", "json", "yaml", "latex", "markdown", "sql", "r", "diff"}


def error(status, code, message, **headers):
    return Response({"object": "error", "status": status, "code": code, "message": message}, status, headers)


def rate_limited(seconds, status=429):
    return error(status, "rate_limited", "You have been rate limited.", **{"Retry-After": seconds})


class Refused(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Refused(error(400, "validation_error", f"body failed validation: {message}."))


def units(text):
    return len(text.encode("utf-16-le")) // 2


def rich_text(pieces):
    require(len(pieces) <= 100, "rich_text.length should be ≤ 100")
    stored = []
    for piece in pieces:
        if "equation" in piece:
            words = piece["equation"]["expression"]
            require(units(words) <= 1000, "expression.length should be ≤ 1000")
        else:
            words = piece["text"]["content"]
            require(units(words) <= 2000, "text.content.length should be ≤ 2000")
            if link := piece["text"].get("link"):
                require(units(link["url"]) <= 2000 and urlsplit(link["url"]).netloc, "invalid URL for link")
        stored.append(piece | {"plain_text": words})
    return stored


def words_of(pieces):
    return "".join(piece["plain_text"] for piece in pieces)


class FakeNotion(StandIn):
    """One database, and one page to hold daily pages."""

    def __init__(self, title_property="Name", block_limit=None):
        super().__init__()
        self.title_property, self.block_limit = title_property, block_limit
        self.database, self.data_source, self.daily_parent = (str(uuid.uuid4()) for _ in range(3))
        self.pages = {}
        self.children = {self.daily_parent: []}
        self.blocks_made = 0
        self._lock = threading.Lock()

    @property
    def environment(self):
        return {
            "RESEARCH_NOTION_URL": f"{self.url}/v1",
            "NOTION_API_KEY": KEY,
            "NOTION_RESEARCH_DB_ID": self.database,
            "NOTION_DAILY_PAGE_PARENT_ID": self.daily_parent,
        }

    @property
    def rows(self):
        return [p for p in self.pages.values() if "data_source_id" in p["parent"] and not p["in_trash"]]

    def lines(self, parent):
        """The text of each block under a page, in reading order."""
        lines = []
        for block in self.children[parent]:
            content = block[block["type"]]
            cells = content.get("cells", [content.get("rich_text", [])])
            lines += [content.get("expression") or " | ".join(map(words_of, cells)), *self.lines(block["id"])]
        return lines

    def respond(self, request):
        if request.headers.get("authorization") != f"Bearer {KEY}":
            return error(401, "unauthorized", "API token is invalid.")
        if request.headers.get("notion-version") != "2025-09-03":
            return error(400, "missing_version", "Notion-Version header failed validation.")
        if len(request.body) > 500_000:
            return error(413, "validation_error", "Request body too large.")
        try:
            with self._lock:
                return Response(self._route(request))
        except Refused as refusal:
            return refusal.args[0]

    def _route(self, request):
        match request.method, *request.path.removeprefix("/v1/").split("/"):
            case "GET", "databases", name:
                self._known(name, [self.database])
                return {"object": "database", "id": name, "data_sources": [{"id": self.data_source}]}
            case "GET", "data_sources", name:
                self._known(name, [self.data_source])
                columns = {"Tags": {"type": "multi_select"}, self.title_property: {"type": "title"}}
                return {"object": "data_source", "id": name, "properties": columns}
            case "POST", "data_sources", name, "query":
                self._known(name, [self.data_source])
                return self._query(request.json)
            case "POST", "pages":
                return self._create(request.json)
            case "PATCH", "pages", name:
                self._known(name, self.pages)
                self.pages[name]["in_trash"] = request.json["in_trash"]
                self._remove(name)
                return self.pages[name]
            case "GET", "blocks", name, "children":
                self._known(name, self.children)
                return self._listing(self.children[name], request.query)
            case "PATCH", "blocks", name, "children":
                self._known(name, self.children)
                return self._listing(self._append(name, request.json["children"]), {})
            case "DELETE", "blocks", name:
                self._known(name, self.children)
                self._remove(name)
                return {"object": "block", "id": name, "in_trash": True}
        raise Refused(error(400, "invalid_request_url", "Invalid request URL."))

    def _known(self, name, names):
        require(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", name), "id should be a valid uuid")
        if name not in names:
            raise Refused(error(404, "object_not_found", f"Could not find object with ID: {name}."))

    def _listing(self, results, options):
        ids = [result["id"] for result in results]
        start = ids.index(options["start_cursor"]) if "start_cursor" in options else 0
        cursor = next(iter(ids[start + 100 :]), None)
        page = results[start : start + 100]
        return {"object": "list", "results": page, "next_cursor": cursor, "has_more": cursor is not None}

    def _query(self, body):
        require(body["filter"]["property"] == self.title_property, "no property has that name")
        wanted = body["filter"]["title"]["contains"].lower()
        titles = ((row, words_of(row["properties"][self.title_property]["title"])) for row in self.rows)
        return self._listing([row for row, title in titles if wanted in title.lower()], body)

    def _create(self, body):
        parent = body["parent"]
        in_database = "page_id" not in parent
        require(not in_database or "data_source_id" in parent, "parent.data_source_id should be defined")
        self._known(parent.get("page_id") or parent["data_source_id"], [self.data_source, *self.children])
        column = self.title_property if in_database else "title"
        require(list(body["properties"]) == [column], "no property has that name")
        title, name = rich_text(body["properties"][column]["title"]), str(uuid.uuid4())
        self.children[name] = []
        self.pages[name] = {
            "object": "page",
            "id": name,
            "parent": parent,
            "in_trash": False,
            "properties": {column: {"id": "title", "type": "title", "title": title}},
            "url": f"https://app.notion.com/p/{name.replace('-', '')}",
        }
        if not in_database:
            block = {"id": name, "type": "child_page", "child_page": {"title": words_of(title)}}
            self.children[parent["page_id"]].append(block)
        return self.pages[name]

    def _append(self, parent, children):
        made = {}
        stored = self._checked(children, made, level=1)
        require(len(made) <= 1000, "a request may hold 1000 blocks")
        if self.block_limit is not None and self.blocks_made + len(made) > self.block_limit:
            raise Refused(error(403, "restricted_resource", "This workspace has used all its free blocks."))
        self.blocks_made += len(made)
        self.children |= made
        self.children[parent] += stored
        return stored

    def _checked(self, children, made, level, width=None):
        require(len(children) <= 100, "children.length should be ≤ 100")
        require(level <= 2 or not children, "children should be not present")
        stored = []
        for block in children:
            kind, name = block["type"], str(uuid.uuid4())
            require(kind in TEXT_BLOCKS | OTHER_BLOCKS, f"{kind} is no type of block")
            content = dict(block[kind])
            if kind in TEXT_BLOCKS:
                content["rich_text"] = rich_text(content["rich_text"])
            if kind == "table_row":
                require(len(content["cells"]) == width <= 100, "the number of cells must match table_width")
                content["cells"] = [rich_text(cell) for cell in content["cells"]]
            require(kind != "code" or content["language"] in LANGUAGES, "unknown language")
            require(kind != "table" or content.get("children"), "table.children should be defined")
            require(units(content.get("expression", "")) <= 1000, "expression.length should be ≤ 1000")
            below = content.pop("children", [])
            made[name] = self._checked(below, made, level + 1, content.get("table_width"))
            stored.append({"id": name, "type": kind, kind: content, "has_children": bool(below)})
        return stored

    def _remove(self, name):
        for blocks in self.children.values():
            blocks[:] = [block for block in blocks if block["id"] != name]
