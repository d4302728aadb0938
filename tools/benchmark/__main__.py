"""Speed as ratios between contenders that take turns in one run. Linux only.

uv pip install -p .venv --group benchmark
python -m tools.benchmark [--repeats 5] [embedded function engine scaling pace imports]
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

from tests.fakes.processes import CHECKOUT, cloud_function
from tests.fakes.resonate import resonate_server
from tests.fakes.world import stand_ins

type Figures = dict[str, float]

CRITICAL_PATH = 8  # seconds: two model calls of one second at each of four levels
FRAMEWORKS = "import functions_framework.aio, openai, pydantic, resonate.resonate"


def python(*words: object, **env: str) -> str:
    command, env = [sys.executable, *map(str, words)], os.environ | {"PYTHONPATH": str(CHECKOUT)} | env
    return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout


def timed(*words: str) -> Figures:
    began = time.perf_counter()
    python(*words)
    return {"seconds": time.perf_counter() - began}


def tree(engine: str, breadth: int, depth: int, seconds: float = 0) -> Callable[[], Figures]:
    return lambda: json.loads(
        python("-m", "tools.benchmark.engines", engine, mkdtemp(dir="."), breadth, depth, seconds)
    )


def say(what: str, figure: float, against: float, goal: float | None = None, unit: str = "s") -> None:
    ratio = figure / against
    verdict = f"; goal {goal}, {'met' if ratio <= goal else 'MISSED'}" if goal else ""
    print(f"{what}: {ratio:.2f} ({figure:.2f} / {against:.2f} {unit}{verdict})", flush=True)


class Benchmark:
    def __init__(self, repeats: int, folder: Path, model, arxiv) -> None:
        self.repeats, self.folder, self.model, self.arxiv = repeats, folder, model, arxiv
        self.topics = (f"subject{number}" for number in itertools.count())  # new ones, so no cache helps

    def race(self, *contenders: Callable[[], Figures]) -> list[Figures]:
        """The median of each figure of each contender."""
        rounds = [[contender() for contender in contenders] for _ in range(self.repeats)]
        return [
            {name: median(result[name] for result in results) for name in results[0]}
            for results in zip(*rounds, strict=True)
        ]

    def research(self, breadth: int, depth: int, delay: float, **env: str) -> Callable[[], Figures]:
        def run() -> Figures:
            self.model.breadth, self.model.delay = breadth, delay
            return json.loads(
                python("-m", "tools.benchmark.product", next(self.topics), breadth, depth, **env)
            )

        return run

    def embedded(self) -> None:
        product, *engines = self.race(
            self.research(4, 3, 1), *(tree(engine, 4, 3, 1) for engine in ("bare", "ours", "langgraph"))
        )
        say("85 nodes, 1 s model, embedded / critical path", product["seconds"], CRITICAL_PATH, 1.10)
        print("  {model_calls} calls, {input_tokens:,} tokens in, {output_tokens:,} out".format(**product))
        for name, figures in zip(("our engine", "LangGraph"), engines[1:], strict=True):
            say(f"85 nodes, 1 s steps, {name} / asyncio", figures["seconds"], engines[0]["seconds"])

    def function(self) -> None:
        with resonate_server(self.folder) as server, cloud_function({"RESONATE_URL": server.url}) as function:
            addresses = {"RESONATE_URL": server.url, "RESONATE_FUNCTION_URL": function.url}
            (product,) = self.race(self.research(4, 3, 1, **addresses))
        which = "the official" if shutil.which("resonate") else "a stand-in"
        say(f"85 nodes, function and {which} server / critical path", product["seconds"], CRITICAL_PATH, 1.25)

    def engine(self) -> None:
        bare, ours, theirs = self.race(*(tree(engine, 10, 3) for engine in ("bare", "ours", "langgraph")))
        say("1,111 instant nodes, time, ours / LangGraph", ours["seconds"], theirs["seconds"], 0.8)
        say("  memory", ours["megabytes"], theirs["megabytes"], 0.7, "MB")
        say("  time, ours / asyncio", ours["seconds"], bare["seconds"])

    def scaling(self) -> None:
        small, large = self.race(tree("ours", 10, 3), tree("ours", 10, 4))
        say("11,111 nodes / 1,111 nodes", large["seconds"], small["seconds"], 12)
        fresh, crowded = (self.research(4, 2, 0, RESEARCH_HOME=str(self.folder / home)) for home in "ab")
        for first in (fresh, crowded):
            first()
        old = next((self.folder / "b/runs").glob("*.db"))
        for number in range(1000):
            shutil.copy(old, old.with_name(f"old-{number}.db"))
        os.sync()
        alone, among = self.race(fresh, crowded)
        say("21 nodes beside 1,000 old runs / beside none", among["seconds"], alone["seconds"])

    def pace(self) -> None:
        (product,) = self.race(self.research(4, 2, 0, RESEARCH_ARXIV_INTERVAL="1"))
        say("Bound by arXiv's pace / queries x interval", product["seconds"], product["queries"], 1.15)

    def imports(self) -> None:
        frameworks, main, help_ = self.race(
            lambda: timed("-c", FRAMEWORKS),
            lambda: timed("-c", "import main"),
            lambda: timed("-m", "research_fn", "--help"),
        )
        say("import main / its four frameworks", main["seconds"], frameworks["seconds"], 1.2)
        say("--help / the four frameworks", help_["seconds"], frameworks["seconds"], 0.5)


def main() -> None:
    parts = ["embedded", "function", "engine", "scaling", "pace", "imports"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=parts, metavar="PART")
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    with stand_ins() as world:
        os.environ.update(RESEARCH_MODEL="gpt-5.4-mini", LANGSMITH_TRACING="false")
        benchmark = Benchmark(given.repeats, *world)
        for part in given.parts or parts:
            getattr(benchmark, part)()


main()
