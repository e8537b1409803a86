"""The dedicated scheduler's wiring."""

import asyncio

from daemoncore.daemon import Daemon, run
from daemoncore.wire import dedicated_pb2
from daemoncore.wire.channel import Endpoint
from daemoncore.wire.dedicated_pb2 import Plan, PlanBatch, Question
from daemoncore.wire.link import Link, dial
from schedd.dedicated.lookout import Lookout
from schedd.dedicated.planner import Planner


async def serve(daemon: Daemon) -> None:
    link: Link[Plan] = Link(PlanBatch)
    questions: asyncio.Queue[Question] = asyncio.Queue()
    planner, lookout = Planner(), Lookout(lambda: daemon.config)

    async def answer() -> None:
        while True:
            question = await questions.get()
            if machines := await lookout.news(question.scheduler, question.leads):
                planner.see(machines)
            link.send(planner.answer(question))

    daemon.on_stop_order.append(lambda _order: link.close())
    if daemon.stopping.is_set():
        return
    daemon.spawn(answer())
    daemon.ready()
    schedd = Endpoint(daemon.login.addresses["schedd"], "schedd", b"")
    async with dial(schedd, dedicated_pb2, "Serve", daemon.login.token) as stream:
        await link.run(stream, questions.put_nowait)


if __name__ == "__main__":
    run("dedicated", serve)
