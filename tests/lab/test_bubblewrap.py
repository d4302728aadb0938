"""Real bubblewrap. Every file, variable and server that a script reaches for is made by its test."""

import asyncio
import os
import sys
import uuid
from pathlib import Path

import pytest

from research_fn.lab import Lab
from research_fn.records.reproduction import Script
from research_fn.settings import Settings
from tests.fakes.http import Response, StandIn
from tests.fakes.sandboxes import PackageIndex, processes_with, require_bubblewrap


def sleeper(mark):
    """Code that leaves a process behind, in a session of its own, which the host can find by the mark."""
    command = f"[sys.executable, '-c', 'import time; time.sleep(60)', {mark[:8]!r} + {mark[8:]!r}]"
    return f"import subprocess, sys, time; subprocess.Popen({command}, start_new_session=True)\n"


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)


async def test_a_script_reports_its_finite_numbers_and_its_log(run):
    trial = await run("print('\\x1b[31mhello'); report(a=1, b=0.5, c='7', d=float('nan'), e=True, f=10**400)")
    assert (trial.measurements, trial.log) == ({"a": 1, "b": 0.5}, "hello\n")
    assert (trial.sandbox, trial.problem) == ("bubblewrap", "")


async def test_a_crash_keeps_its_traceback_and_measures_nothing(run):
    trial = await run("report(a=1); {}['label']")
    assert "KeyError: 'label'" in trial.log
    assert (trial.problem, trial.measurements) == ("The script ended with exit code 1.", {})


async def test_a_syntax_error_is_found_without_a_sandbox(run):
    trial = await run("def (")
    assert "syntax error on line 3" in trial.problem
    assert (trial.sandbox, trial.repairable) == ("", True)


async def test_a_script_cannot_read_a_host_file(run, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("private")
    trial = await run(f"print(open({str(secret)!r}).read())")
    assert "FileNotFoundError" in trial.log


async def test_a_script_cannot_read_a_host_variable(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-for-this-test")
    trial = await run("print(dict(os.environ), open('/proc/self/environ').read())")
    assert "PYTHONPATH" in trial.log
    assert "sk-made-up" not in trial.log


async def test_a_script_cannot_reach_a_loopback_server(run):
    with StandIn() as server:
        server.respond = lambda request: Response("reached")
        trial = await run(f"import urllib.request; urllib.request.urlopen({server.url!r})")
    assert "Connection refused" in trial.log
    assert server.requests == []


async def test_a_script_sees_neither_the_hosts_processes_nor_its_packages(run):
    trial = await run("""
        import importlib.util
        found = [name for name in ("pydantic", "pip") if importlib.util.find_spec(name)]
        report(processes=sum(name.isdigit() for name in os.listdir("/proc")), packages=len(found))
    """)
    assert trial.measurements == {"processes": 2, "packages": 0}


async def test_the_repository_and_samples_can_be_read_but_not_written(run, git_host, hub):
    git_host.commit("a/code", {"method.py": "FACTOR = 3\n"})
    hub.datasets["a/numbers"] = {"test": [{"x": 2}]}
    mask = os.umask(0o077)
    try:
        lab = Lab(Settings())
        inputs = {"repository": await lab.inspect(f"{git_host.url}/a/code", "")}
        git_host.commit("a/code", {"method.py": "FACTOR = 100\n"})
        code = """
            import method
            for path in "/repo/method.py", "/data/a--numbers/test.jsonl", "/new", "/dev/new":
                try:
                    open(path, "a")
                except OSError:
                    print("refused")
            report(product=method.FACTOR * json.load(open("/data/a--numbers/test.jsonl"))["x"])
        """
        trial = await run(code, samples=[await lab.sample("numbers")], **inputs)
    finally:
        os.umask(mask)
    assert (trial.measurements, trial.log) == ({"product": 6}, "refused\n" * 4)


async def test_time_runs_out_for_a_script_and_all_that_it_started(run):
    mark = uuid.uuid4().hex
    code = sleeper(mark) + "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(60)"
    running = asyncio.create_task(run(code, sandbox_seconds=1.5))
    await until(lambda: processes_with(mark))
    assert (await running).problem == "The script was stopped at its time limit of 1.5 s."
    await until(lambda: not processes_with(mark))


async def test_a_script_cannot_stop_its_supervisor(run):
    code = """
        import signal
        assert os.getppid() == 1
        for number in signal.SIGSTOP, signal.SIGINT, signal.SIGKILL:
            os.kill(os.getppid(), number)
        time.sleep(0.1)
        report(alive=1)
    """
    assert (await run(code)).measurements == {"alive": 1}


async def test_one_process_cannot_take_more_than_the_memory(run):
    assert "MemoryError" in (await run("b'x' * 2**28", sandbox_memory_megabytes=100)).log


@pytest.mark.parametrize(
    "code",
    [
        "os.fork(); os.fork(); held = b'x' * (40 * 2**20)",
        "import mmap; held = mmap.mmap(-1, 2**28); [held.write(b'x' * 2**20) for _ in range(200)]",
    ],
    ids=["several processes", "shared pages"],
)
async def test_memory_is_limited_in_sum(run, code):
    assert (await run(f"{code}; time.sleep(60)", sandbox_memory_megabytes=100)).limit == "memory"


async def test_memory_cannot_be_parked_in_an_unnamed_file(run):
    assert "Function not implemented" in (await run("os.memfd_create('parked')")).log


async def test_processes_are_limited_also_for_root(run):
    code = """
        for started in range(40):
            try:
                if not os.fork():
                    time.sleep(60)
            except BlockingIOError:
                break
        report(started=started)
    """
    assert 1 <= (await run(code, sandbox_processes=8)).measurements["started"] < 8


async def test_the_disk_is_limited_in_sum(run):
    code = "for n in range(20): open(f'file{n}', 'wb').write(b'x' * 2**20)"
    assert (await run(code, sandbox_disk_megabytes=4)).limit == "disk"


async def test_output_is_limited_and_the_log_keeps_its_start_and_end(run):
    trial = await run("print('start')\nwhile True: print('x' * 999)", sandbox_output_megabytes=1)
    assert trial.limit == "output"
    assert trial.log.startswith("start") and "bytes left out" in trial.log and len(trial.log) < 9000


async def test_ordinary_multiprocessing_and_temporary_files_work(run):
    code = """
        import multiprocessing, tempfile
        with multiprocessing.get_context("fork").Pool(2) as pool, tempfile.TemporaryFile():
            report(total=sum(pool.map(abs, [-1, -2])))
    """
    assert (await run(code)).measurements == {"total": 3}


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("pass", "was not written"),
        ("open('real', 'w').write('{\"a\": 1}'); os.symlink('real', 'results.json')", "not a regular file"),
        ("os.mkfifo('results.json')", "not a regular file"),
        ("report(a=1, b='x' * 10**5)", "larger than 64 KB"),
        ("open('results.json', 'w').write('[' * 50000)", "not a JSON object"),
    ],
)
async def test_results_must_be_a_small_regular_json_file(run, code, problem):
    trial = await run(code)
    assert problem in trial.problem
    assert trial.measurements == {}


async def test_the_sandbox_dies_with_its_parent_and_the_clone_is_swept_later(git_host, tmp_path):
    require_bubblewrap()
    mark, commit = uuid.uuid4().hex, git_host.commit("a/code", {"README.md": "Hello"})
    parent = f"""
import asyncio
from research_fn.lab import Lab
from research_fn.records.reproduction import Repository, Script
from research_fn.settings import Settings
repository = Repository(url="{git_host.url}/a/code", commit="{commit}", file_count=1, files=[])
asyncio.run(Lab(Settings()).run(Script(code={sleeper(mark) + "time.sleep(60)"!r}), repository, []))
"""
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", parent, env=env)
    try:
        await until(lambda: processes_with(mark))
    finally:
        process.kill()
        await process.wait()
    await until(lambda: not processes_with(mark))
    assert list((tmp_path / "home").rglob("README.md"))
    await Lab(Settings()).inspect(f"{git_host.url}/a/code", "")
    assert not list((tmp_path / "home").rglob("README.md"))


async def test_one_lab_runs_one_script_at_a_time():
    require_bubblewrap()
    lab = Lab(Settings())
    code = "import json, time; a = time.time(); time.sleep(0.2)\n"
    code += "json.dump({'start': a, 'end': time.time()}, open('results.json', 'w'))"
    trials = await asyncio.gather(*(lab.run(Script(code=code), None, []) for _ in range(2)))
    first, second = sorted((trial.measurements for trial in trials), key=lambda times: times["start"])
    assert first["end"] <= second["start"]


async def test_cancelling_ends_the_sandbox(run):
    mark = uuid.uuid4().hex
    running = asyncio.create_task(run(sleeper(mark) + "time.sleep(60)"))
    await until(lambda: processes_with(mark))
    running.cancel()
    await asyncio.gather(running, return_exceptions=True)
    await until(lambda: not processes_with(mark))


@pytest.fixture
def index(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    installers = {"PIP_CONFIG_FILE": os.devnull, "PIP_DISABLE_PIP_VERSION_CHECK": "1", "UV_NO_CONFIG": "1"}
    with PackageIndex() as index:
        own = {"RESEARCH_PACKAGES_URL": index.url, "XDG_CACHE_HOME": str(tmp_path / "cache")}
        for name, value in (installers | own).items():
            monkeypatch.setenv(name, value)
        yield index


async def test_wheels_are_installed_beforehand_and_kept(run, index):
    for _ in range(2):
        index.requests.clear()
        trial = await run("import tiny_wheel; report(a=tiny_wheel.ANSWER)", ["Tiny_Wheel", "json"])
        assert trial.measurements == {"a": 7}, trial.problem
    assert index.requests == []


async def test_a_package_without_a_wheel_is_not_even_downloaded(run, index):
    trial = await run("pass", ["only-source"])
    assert "only-source could not be installed from wheels" in trial.problem
    assert trial.repairable
    assert {request.path for request in index.requests} == {"/only-source/"}


@pytest.mark.parametrize(
    "name", ["a==1", "-e", "./a", "a.whl", "a @ http://127.0.0.1:9/a", "a[b]", "a\n", ""]
)
async def test_only_plain_package_names_are_taken(run, index, name):
    assert "is not a plain package name" in (await run("pass", [name])).problem
    assert index.requests == []
