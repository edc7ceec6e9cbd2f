"""A plain Temporal worker with Remit's plugin. `remit worker APP` does the same for any team."""

import asyncio
import signal

from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.worker import Worker

import remit
from remit.encryption import data_converter
from remit.examples.shop import team


async def main() -> None:
    config = ClientConfig.load_client_connect_config()
    config.setdefault("target_host", "localhost:7233")
    client = await Client.connect(**config, data_converter=data_converter())
    worker = Worker(client, task_queue=team.task_queue, plugins=[remit.Plugin(team)])
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, lambda: asyncio.create_task(worker.shutdown()))
    await worker.run()


if __name__ == "__main__":
    asyncio.run(main())
