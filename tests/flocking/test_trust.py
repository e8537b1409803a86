"""Shared pools with different CAs, which trust each other after an invite."""

import os
import pwd

import pytest
from pool_harness import IDLE, RUNNING, Event, becomes, until
from pool_sites import NO_MACHINES
from site_of_machines import ANN, needs_root

OPEN = "RUN_OTHERS_JOBS_WITHOUT_ROOT = true"


@pytest.fixture
def central(site):
    def start(name, *settings):
        machine = site.machine(name, OPEN, *settings)
        machine.start(f"up --shared --listen {machine.address}")
        return machine

    return start


def trust(host, guest, options=""):
    return guest.admin(host.admin(f"kuntur trust invite {options}"))


def why_idle(job):
    return job.pool.run(f"condor_q {job} -af IdleReason")


def machines(pool):
    return sorted({slot["Machine"].partition(".")[0] for slot in pool.slots()})


def test_jobs_flock_from_an_invite_until_the_trust_is_withdrawn(central):
    away = central("away")
    home = central("home", NO_MACHINES, f"FLOCK_TO = {away.address}")
    home.write("in", "carried")
    job = home.submit("cp in result", "transfer_input_files = in")
    until(lambda: "kuntur trust invite" in why_idle(job))

    assert f"FLOCK_TO = {away.address}:9618" in trust(away, home)
    job.succeeds()
    assert home.read("result") == "carried"
    becomes(lambda: home.run("kuntur trust list").split()[-2:], ["in", "touch"])
    assert away.run("kuntur trust list").splitlines()[1].split()[2:4] == ["flock", "-"]
    assert away.run("condor_status -schedd -af Name") == "away.pool.test\n"

    away.stop()
    away.start()
    job = home.submit("wait_for go")
    until(lambda: job.logged(Event.EXECUTE))
    away.admin("kuntur trust withdraw home.pool.test")
    away.wait_slots(0, "DynamicSlot")
    until(lambda: "withdrawn its trust" in home.run("kuntur trust list"))
    job.reaches(IDLE)
    until(lambda: "does not trust" in why_idle(job))


def test_trust_gives_only_the_rights_that_were_named(central, site):
    away = central("away", NO_MACHINES)
    home = central("home", f"STARTD.COLLECTOR_HOST = $(COLLECTOR_HOST), {away.address}")
    line = away.admin("kuntur trust invite")
    assert "the invite is this pool's own" in away.refuses_admin(line)
    stranger = site.machine("stranger")
    assert "kuntur trust accept" in stranger.refuses_admin(
        f"kuntur join {line.split()[3]} --dir {stranger.dir} --config {stranger.dir}/test.conf"
    )
    assert "kuntur join" in home.refuses_admin(f"kuntur trust accept {site.invite('execute')}")
    if os.geteuid() == 0:
        assert "only root" in home.refuses(line)
    home.admin(line)
    assert "used up" in home.refuses_admin(line)
    until(lambda: "the right to lend" in home.log("StartLog"))

    away.reconfig(f"FLOCK_TO = {home.address}")
    job = away.submit("true")
    until(lambda: "not given away.pool.test the right to flock" in why_idle(job))
    trust(away, home, "--may lend --name '*.other.test'")
    until(lambda: "only machines named *.other.test" in home.log("StartLog"))
    assert (machines(away), job.status()) == ([], IDLE)

    home.reconfig("ALLOW_NEGOTIATOR = home.pool.test")
    trust(away, home, "--may lend")
    until(lambda: "ALLOW_NEGOTIATOR does not list it" in home.log("StartLog"))
    assert (machines(away), job.status()) == (["home"], IDLE)
    home.reconfig("ALLOW_NEGOTIATOR = home.pool.test, away.pool.test")
    job.succeeds()

    away.reconfig("FLOCK_FROM = somebody.else.test")
    becomes(lambda: machines(away), [])


@needs_root
def test_members_of_a_super_pool_share_work_and_get_no_rights_over_each_other(central, site):
    optics = site.machine("optics")
    shared = central("super", NO_MACHINES, "use FEATURE : SuperPool(super)")
    member = f"use FEATURE : SuperPool({{}}, {shared.address})"
    optics.configure(OPEN, NO_MACHINES)
    optics.start(f"up --shared --listen {optics.address}")
    node = site.join("node", "execute", member.format("optics"))
    theory = central("theory", NO_MACHINES, member.format("theory"))
    for group in (optics, theory):
        assert "SuperPool(" in trust(shared, group, "--may flock,lend")
    becomes(lambda: machines(shared), ["node"])

    # Both pools have one UID_DOMAIN and trust it, yet a guest is not the account of its name.
    guest = theory.submit("id -u; wait_for go", "output = out")
    node.wait_slots(1, 'IsGuest && Activity == "Busy"')
    theory.write("go")
    guest.succeeds()
    assert int(theory.read("out")) not in (0, pwd.getpwnam(ANN).pw_uid)

    assert "takes orders only there" in shared.refuses_admin("condor_drain node.pool.test")
    assert "another pool" in theory.refuses(f"condor_status -pool {optics.address}")
    theory.reconfig(f"FLOCK_TO = {optics.address}")
    direct = theory.submit("wait_for end")
    until(lambda: "no collector of a pool that this one trusts" in why_idle(direct))

    theory.reconfig("")
    until(lambda: direct.logged(Event.EXECUTE))
    local = optics.submit("wait_for end")
    local.reaches(RUNNING)
    optics.admin("kuntur trust withdraw super.pool.test")
    direct.reaches(IDLE)
    becomes(lambda: machines(shared), [])
    assert local.status() == RUNNING

    trust(shared, optics, "--may flock,lend")
    becomes(lambda: machines(shared), ["node"])
    optics.admin("kuntur token revoke node.pool.test")
    becomes(lambda: machines(shared), [])
