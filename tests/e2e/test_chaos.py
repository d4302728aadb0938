import pytest

from tools import chaos


@pytest.mark.parametrize(("on_server", "seed", "faults"), [(False, 10, 4), (True, 5, 6)])
def test_under_faults_every_run_ends_with_the_undisturbed_report(on_server, seed, faults):
    tally = chaos.weather(seed, faults, on_server=on_server)
    assert tally.violations == []
    assert tally.faults.total() == faults
    assert any(fault.startswith("kill") for fault in tally.faults)


async def test_the_check_would_notice_any_finished_call_that_came_again(research, model):
    await research(depth=2)
    *exploring, _ = calls = model.calls
    assert all(any(chaos.builds_on(later, call) for later in calls[i:]) for i, call in enumerate(exploring))
    assert not any(chaos.builds_on(before, call) for i, call in enumerate(calls) for before in calls[: i + 1])
