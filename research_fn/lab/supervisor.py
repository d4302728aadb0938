"""The first process in every sandbox: runs the script under its limits and prints one JSON report.

It is sent in as text, so it imports only the standard library. Its job is the first line of its input.
It leaves stray processes to the sandbox, which ends with it.
"""

import ctypes
import json
import os
import resource
import select
import signal
import stat
import struct
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

WORK = Path("/work")
SCRIPT = "the-script.py"  # no module's name, so it hides none of the repository's
NOBODY = 65534
MOST_FILES = 100_000
LARGEST_RESULTS = 64 * 1024
LOG_HEAD, LOG_TAIL = 2000, 6000

# Calls that hold memory outside any process (memfd, System V, io_uring) or reach the user's keyring.
REFUSED_CALLS = {
    "x86_64": (0xC000003E, [319, 447, 29, 64, 68, 425, 248, 249, 250]),
    "aarch64": (0xC00000B7, [279, 447, 194, 190, 186, 425, 217, 218, 219]),
}


def prctl(*arguments: int) -> None:
    padded = [ctypes.c_ulong(argument) for argument in (*arguments, 0, 0, 0, 0)[:5]]
    if ctypes.CDLL(None, use_errno=True).prctl(*padded):
        raise OSError(ctypes.get_errno(), f"prctl({arguments[0]}) failed")


def refuse_calls() -> None:
    """Install a seccomp filter under which those calls, and all of another architecture, give ENOSYS."""
    architecture, calls = REFUSED_CALLS[os.uname().machine]
    load, if_equal, if_at_least, finish = 0x20, 0x15, 0x35, 0x06
    program = [
        (load, 0, 0, 4),
        (if_equal, 0, len(calls) + 3, architecture),
        (load, 0, 0, 0),
        (if_at_least, len(calls) + 1, 0, 0x40000000),  # the x32 numbering
        *((if_equal, len(calls) - index, 0, call) for index, call in enumerate(calls)),
        (finish, 0, 0, 0x7FFF0000),
        (finish, 0, 0, 0x00050000 | 38),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    prctl(38, 1)  # PR_SET_NO_NEW_PRIVS
    prctl(22, 2, ctypes.addressof(header))  # PR_SET_SECCOMP


def confine(job: dict[str, Any]) -> None:
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    if os.getuid() == 0:  # the kernel exempts root from the limit on processes
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    for kind, most in [
        (resource.RLIMIT_DATA, job["memory"]),
        (resource.RLIMIT_FSIZE, job["disk"]),
        (resource.RLIMIT_NPROC, job["processes"]),
        (resource.RLIMIT_NOFILE, 1024),
        (resource.RLIMIT_CORE, 0),
    ]:
        ceiling = resource.getrlimit(kind)[1]
        most = most if ceiling == resource.RLIM_INFINITY else min(most, ceiling)
        resource.setrlimit(kind, (most, most))
    os.nice(10)
    refuse_calls()


def bytes_in(file: Path, field: bytes) -> int:
    with suppress(OSError, IndexError):
        return int(file.read_bytes().split(b"\n" + field)[1].split()[0]) * 1024
    return 0


def over_memory(most: int) -> bool:
    """Pss counts shared pages once. It is slow to read and can be hidden, so VmRSS comes first."""
    resident = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            threads = process.glob("task/*/status") if process.name != str(os.getpid()) else []
            resident[process] = next(filter(None, (bytes_in(status, b"VmRSS:") for status in threads)), 0)
    if sum(resident.values()) <= most:
        return False
    shares = (
        bytes_in(process / "smaps_rollup", b"Pss:") or size for process, size in resident.items() if size
    )
    return sum(shares) > most


def count_files() -> int:
    """Empty files take no space, but each holds some of the kernel's memory."""
    disks = [os.statvfs(WORK), os.statvfs("/dev/shm")]
    return sum(disk.f_files - disk.f_ffree for disk in disks)


def exceeded(job: dict[str, Any], started: float, printed: int, files_before: int) -> str | None:
    if time.monotonic() - started > job["seconds"]:
        return "time"
    if printed > job["output"]:
        return "output"
    if not os.statvfs(WORK).f_bavail or count_files() - files_before > MOST_FILES:
        return "disk"
    return "memory" if over_memory(job["memory"]) else None


def read_results() -> dict[str, str]:
    """The script chose what is at that path: a link, a pipe and a huge file are all refused."""
    try:
        descriptor = os.open(WORK / "results.json", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except FileNotFoundError:
        return {"refusal": "was not written"}
    except OSError:
        return {"refusal": "is not a regular file"}
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        return {"refusal": "is not a regular file"}
    data = os.read(descriptor, LARGEST_RESULTS + 1)
    if len(data) > LARGEST_RESULTS:
        return {"refusal": f"is larger than {LARGEST_RESULTS // 1024} KB"}
    return {"results": data.decode(errors="replace")}


def main() -> None:
    job = json.loads(sys.stdin.buffer.readline())
    prctl(4, 0)  # PR_SET_DUMPABLE: the script can neither trace this process nor open its pipes
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 gets no signal that it has no handler for
    (WORK / SCRIPT).write_text(job["code"], encoding="utf-8")
    files_before = count_files()
    script = subprocess.Popen(
        [sys.executable, "-u", "-B", SCRIPT],
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        cwd=WORK, env=job["env"], start_new_session=True, preexec_fn=lambda: confine(job),
    )  # fmt: skip
    assert script.stdout
    output = script.stdout.fileno()
    watched = [output, 0] if job["lifeline"] else [output]
    log, printed, started, limit = b"", 0, time.monotonic(), None
    while not limit:
        ended = script.poll() is not None
        ready = select.select(watched, [], [], 0 if ended else 0.02)[0]
        if 0 in ready:
            return  # whoever started the sandbox is gone
        if ready and not (chunk := os.read(output, 2**20)):
            watched.remove(output)
        elif ready:
            printed += len(chunk)
            log += chunk
            log = log[:LOG_HEAD] + log[LOG_HEAD:][-LOG_TAIL:]
        limit = exceeded(job, started, printed, files_before)
        if ended and not ready:
            break
    with suppress(OSError):
        os.killpg(script.pid, signal.SIGKILL)
    if printed > len(log):
        log = log[:LOG_HEAD] + f"\n[{printed - len(log):,} bytes left out]\n".encode() + log[LOG_HEAD:]
    report = {"exit_code": script.wait(), "limit": limit, "seconds": time.monotonic() - started}
    print(json.dumps(report | {"log": log.decode(errors="replace")} | read_results()))


if __name__ == "__main__":
    main()
