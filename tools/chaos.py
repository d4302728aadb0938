"""Run research under random faults, and check that nothing is lost and nothing is paid for twice.

    python -m tools.chaos --faults 200 --seed 1

Half of the faults strike embedded runs. The rest strike runs on a Resonate server (the official one, if
`resonate` is on PATH) with two function instances. The seed fixes the order of the faults, not their timing.
"""

import argparse
import difflib
import itertools
import json
import math
import random
import shutil
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

import httpx

from tests.fakes.http import Request, Response, StandIn
from tests.fakes.model import refusal, topic_of
from tests.fakes.processes import Process, cloud_function, command_line, until
from tests.fakes.resonate import resonate_server
from tests.fakes.world import stand_ins

LEASE = 2
SERVICE_FAULTS = ["model 429", "model 503", "model stall", "arXiv 429", "arXiv 503", "arXiv stall"]
EMBEDDED_FAULTS = ["kill the command"] * 3 + SERVICE_FAULTS
SERVER_FAULTS = [
    "kill the command", *["kill a function", "kill the server", "duplicate a push"] * 2, *SERVICE_FAULTS,
]  # fmt: skip


@dataclass
class Tally:
    faults: Counter[str] = field(default_factory=Counter)  # those that struck
    runs: int = 0
    calls: int = 0
    repeated: int = 0
    violations: list[str] = field(default_factory=list)


class Storm:
    def __init__(self, seed: int, stack: ExitStack) -> None:
        self.dice, self.tally, self.stack = random.Random(seed), Tally(), stack
        self.folder, self.model, self.arxiv = stack.enter_context(stand_ins())
        self.model.delay = 0.1
        self.model.intercept = lambda request: self.misbehave(("model 429", "model 503"))
        self.model.script = lambda body: self.misbehave("model stall")  # after the call is on record
        self.arxiv.intercept = lambda request: self.misbehave("arXiv")
        self.armed: list[str] = []  # faults that wait for a request to strike
        self.kills: list[int] = []  # how many model calls had arrived at each kill
        self.lock = threading.Lock()
        self.env: dict[str, str] = {}
        self.functions: list[Process] = []

    def use_a_server(self) -> None:
        self.server = self.stack.enter_context(resonate_server(self.folder))
        self.env = {"RESONATE_URL": self.server.url, "RESEARCH_LEASE_SECONDS": str(LEASE)}
        for name in "ab":
            own = self.env | {"RESEARCH_HOME": str(self.folder / name)}
            self.functions.append(self.stack.enter_context(cloud_function(own)))
        balancer, self.turns = self.stack.enter_context(StandIn()), itertools.cycle(self.functions)
        balancer.respond = self.forward
        self.env["RESONATE_FUNCTION_URL"] = balancer.url

    def forward(self, push: Request) -> Response:
        def deliver() -> Response:
            with suppress(httpx.HTTPError):
                reply = httpx.post(next(self.turns).url, content=push.body, timeout=120, verify=False)
                return Response(reply.content, reply.status_code)
            return Response("No instance answered.", 502)

        if self.take("duplicate"):
            threading.Thread(target=deliver, daemon=True).start()
        return deliver()

    def take(self, prefix: str | tuple[str, ...]) -> str | None:
        with self.lock:
            if fault := next((fault for fault in self.armed if fault.startswith(prefix)), None):
                self.armed.remove(fault)
                self.tally.faults[fault] += 1
            return fault

    def misbehave(self, prefix: str | tuple[str, ...]) -> Response | None:
        if not (fault := self.take(prefix)):
            return None
        if fault.endswith("stall"):
            return time.sleep(LEASE * 1.25)
        return refusal(int(fault[-3:]), "Try again later.", {"retry-after": "1"})

    def strike(self, fault: str, command: Process) -> None:
        if not fault.startswith("kill"):
            self.armed.append(fault)
            return
        if "command" in fault:
            victim = command
        else:
            victim = self.server if "server" in fault else self.dice.choice(self.functions)
        victim.kill()
        self.tally.faults[fault] += 1
        if victim is not command or not self.functions:  # a command that only follows excuses nothing
            self.kills.append(len(self.model.calls))
        victim.start()

    def weather(self, kinds: list[str], count: int) -> None:
        """Start one run after another until `count` faults have struck."""
        deck = [kind for _ in range(count) for kind in self.dice.sample(kinds, len(kinds))][:count]
        while deck or self.armed:
            self.tally.runs += 1
            topic = f"subject{self.tally.runs} research"
            calm = self.calm_report(topic)
            self.model.calls.clear()
            self.kills.clear()
            words = ["run", topic, "--depth", "2", "--id", f"run-{self.tally.runs}", "--json"]
            with command_line(*words, env=self.env) as command:
                self.check(topic, calm, self.follow(command, deck))

    def calm_report(self, topic: str) -> str:
        armed, self.armed = self.armed, []
        calm = {"RESEARCH_HOME": str(self.folder / "calm")}
        with command_line("run", topic, "--depth", "2", "--json", env=calm) as command:
            run = command.wait().json
        self.armed = armed
        if run["status"] != "complete":
            self.tally.violations.append(
                f"{topic}: the undisturbed run is {run['status']}: {run['coverage']}"
            )
        return run["summary"]

    def follow(self, command: Process, deck: list[str]) -> str:
        """Strike shortly after model calls, so that a run has work to lose and time to get on."""
        while True:
            seen = len(self.model.calls)
            until(lambda seen=seen: len(self.model.calls) > seen or not command.running, 180)
            time.sleep(self.dice.uniform(0, 0.2))
            if command.running:
                if deck and len(self.armed) < 3:
                    self.strike(deck.pop(0), command)
            elif "Resonate server cannot be reached" in (ended := command.wait()).err:
                command.start()  # it began while the server was down, and said so
            else:
                return json.loads(ended.out)["summary"] if ended.out else ended.err

    def check(self, topic: str, calm: str, report: str) -> None:
        if report != calm:
            changes = "\n".join(difflib.unified_diff(calm.splitlines(), report.splitlines(), n=0))
            self.tally.violations.append(f"{topic}: the report differs:\n{changes}")
        calls, arrivals = self.model.calls, defaultdict(list)
        for index, call in enumerate(calls):
            arrivals[json.dumps(call)].append(index)
        self.tally.calls += len(calls)
        for first, *later in arrivals.values():
            for again in later:
                self.tally.repeated += 1
                if any(builds_on(call, calls[first]) for call in calls[first:again]):
                    self.tally.violations.append(f"{topic}: a call was repeated after its reply was used")
                elif not any(kill <= again for kill in self.kills):
                    self.tally.violations.append(f"{topic}: a call was repeated though nothing was killed")


def builds_on(call: dict, earlier: dict) -> bool:
    """Whether a request shows that the reply to an earlier one had been taken in."""
    (topic, stage), (earlier_topic, earlier_stage) = place_of(call), place_of(earlier)
    if topic == earlier_topic:
        return stage > earlier_stage
    if topic.startswith(earlier_topic):  # a descendant exists because of the first turn
        return earlier_stage == 1
    return earlier_topic.startswith(topic) and stage > 1  # an ancestor has all its children's results


def place_of(call: dict) -> tuple[str, float]:
    """The branch and the turn of a request. The writer comes after all turns."""
    turn = 1 + sum(message["role"] == "assistant" for message in call["messages"])
    return topic_of(call).partition("\n")[0], turn if "tools" in call else math.inf


def weather(seed: int, faults: int, *, on_server: bool) -> Tally:
    with ExitStack() as stack:
        storm = Storm(seed, stack)
        if on_server:
            storm.use_a_server()
        storm.weather(SERVER_FAULTS if on_server else EMBEDDED_FAULTS, faults)
        return storm.tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    given, violations = parser.parse_args(), 0
    server = "The official server" if shutil.which("resonate") else "A stand-in server"
    for home, share in (("Embedded", given.faults // 2), (server, given.faults - given.faults // 2)):
        tally = weather(given.seed, share, on_server=home == server)
        print(f"{home}: {tally.faults.total()} faults in {tally.runs} runs")
        print(" ", ", ".join(f"{count} × {fault}" for fault, count in sorted(tally.faults.items())))
        print(f"  {tally.calls} model calls, {tally.repeated} repeated, {len(tally.violations)} violations")
        print(*tally.violations, sep="\n", flush=True)
        violations += len(tally.violations)
    return int(violations > 0)


if __name__ == "__main__":
    raise SystemExit(main())
