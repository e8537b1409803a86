import asyncio

import pytest
from live_pool import soon
from pool_harness import is_alive
from site_driver import lines

from gridmanager.batch.adapter import SiteError
from gridmanager.batch.commands import Commands, MissingCommandError, foreign_environment
from gridmanager.batch.kinds import Access


def shell(folder, script, patience_seconds=60, **more):
    commands = Commands(Access(folder, patience_seconds), foreign_environment())
    return commands.run("sh", "-c", script, folder=folder, **more)


def test_a_failure_names_the_command_and_what_it_said(tmp_path):
    outcome = asyncio.run(shell(tmp_path, r"printf 'no\n\033way\377' >&2; exit 3"))
    with pytest.raises(SiteError, match=r"`sh -c .*` exited with 3: no way.$"):
        outcome.check()


def test_a_command_that_hangs_is_killed_with_its_children(tmp_path):
    with pytest.raises(SiteError, match="did not end within 1 s"):
        asyncio.run(shell(tmp_path, "sleep 300 & echo $! >pid; wait", patience_seconds=1))
    soon(lambda: not any(map(is_alive, lines(tmp_path / "pid"))))


@pytest.mark.parametrize("turns", [2, 100], ids=["while its pipes are connected", "later"])
def test_a_command_is_killed_when_its_caller_is_cancelled(tmp_path, turns):
    async def scene():
        running = asyncio.create_task(shell(tmp_path, "sleep 300 & echo $! >pid; wait"))
        for _ in range(turns):
            await asyncio.sleep(0)
        soon(lambda: lines(tmp_path / "pid"))
        running.cancel()
        await asyncio.wait([running])

    asyncio.run(scene())
    soon(lambda: not is_alive(lines(tmp_path / "pid")[0]))


def test_endless_output_is_cut_off(tmp_path):
    with pytest.raises(SiteError, match="printed more than"):
        asyncio.run(shell(tmp_path, "yes"))


def test_a_command_need_not_read_what_it_is_fed(tmp_path):
    assert asyncio.run(shell(tmp_path, "echo no", feed=bytes(1 << 20))).stdout == "no\n"


def test_commands_are_taken_from_the_bin_folder(tmp_path):
    with pytest.raises(MissingCommandError, match=f"{tmp_path}/sh"):
        asyncio.run(Commands(Access(tmp_path, bin_folder=str(tmp_path)), {}).run("sh"))


def test_this_pools_settings_do_not_reach_a_command(tmp_path, monkeypatch):
    for name in ("CONDOR_CONFIG", "_CONDOR_SCHEDD_NAME", "_condor_log"):
        monkeypatch.setenv(name, "own-setting")
    assert "own-setting" not in asyncio.run(shell(tmp_path, "env")).stdout
