"""Whether the models answer, call tools and keep to a schema. Servers drop the last two in silence."""

from collections.abc import Awaitable, Callable

from research_fn.records.budget import Budget
from research_fn.records.check import Check
from research_fn.records.model import Model, Prompt, Reply, Team, Tool

ALLOWANCE = Budget(tokens=4000, usd=0.05)  # for each of at most four questions
# The question does not give the field's name away, so only a model that saw the schema can use it.
SHAPE = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
SEARCH = Tool(name="search_papers", description="Search for research papers.", parameters=SHAPE)


async def examine(team: Team, complete: Callable[[Model, Prompt, Budget], Awaitable[Reply]]) -> list[Check]:
    async def ask(model: Model, question: str, **extras: object) -> Reply:
        prompt = Prompt(messages=[{"role": "user", "content": question}], max_output_tokens=512)
        return await complete(model, prompt.but(**extras), ALLOWANCE)

    explorer = team.explorer
    checks = [_answers("model", explorer, await ask(explorer, "Reply with OK."))]
    if checks[0].state != "failed":
        checks.append(
            _calls_tools(await ask(explorer, "Search for papers on graph networks.", tools=[SEARCH]))
        )
        schema = SHAPE | {"title": "Search"}
        checks.append(
            _keeps_schema(await ask(explorer, "Suggest a search on graph networks.", json_schema=schema))
        )
    if team.writer != explorer:
        checks.append(_answers("writer model", team.writer, await ask(team.writer, "Reply with OK.")))
    return checks


def _answers(name: str, model: Model, reply: Reply) -> Check:
    if reply.outcome != "answered":
        return Check(name=name, state="failed", detail=reply.problem)
    if model.price is None:
        detail = f"{model.name} answers. Its price is unknown, so only the token limit bounds a run."
        return Check(name=name, state="warning", detail=detail)
    price = f"${model.price.input:g} in and ${model.price.output:g} out per million tokens"
    return Check(name=name, state="ok", detail=f"{model.name} answers, at {price}.")


def _calls_tools(reply: Reply) -> Check:
    if reply.outcome != "answered":
        return Check(name="model tools", state="failed", detail=reply.problem)
    if any(call.name == SEARCH.name and _fits(call.arguments) for call in reply.tool_calls):
        return Check(
            name="model tools", state="ok", detail=" ".join(["It made a valid tool call.", *reply.notes])
        )
    detail = (
        "It made no valid tool call when asked for one, so runs will search only the topic itself. "
        "On a local server, check that the chat template lists the tools."
    )
    return Check(name="model tools", state="warning", detail=detail)


def _keeps_schema(reply: Reply) -> Check:
    if _fits(reply.data):
        return Check(name="model schemas", state="ok", detail="It kept to a JSON schema.")
    detail = reply.problem or "Its reply did not fit the JSON schema. A stronger model may do better."
    return Check(name="model schemas", state="warning", detail=f"{detail} Claims may stay unchecked.")


def _fits(data: dict[str, object] | None) -> bool:
    return data is not None and isinstance(data.get("query"), str)
