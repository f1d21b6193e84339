"""Forwards one loopback port to another, as a distant network does: every byte is late, and none is held up by others.

usage: delay_line.py PORT TARGET_PORT ONE_WAY_SECONDS
"""

import asyncio
import contextlib
import sys

LOOPBACK = "127.0.0.1"
# Like TCP's window, these bound what is on its way: Linux's default of 6 MiB for each round trip.
CHUNK_BYTES = 256 << 10
WINDOW_BYTES = 3 << 20


async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float) -> None:
    loop = asyncio.get_running_loop()
    in_flight: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()
    room, held = asyncio.Event(), 0

    async def take() -> None:
        nonlocal held
        with contextlib.suppress(OSError):
            while chunk := await reader.read(CHUNK_BYTES):
                in_flight.put_nowait((loop.time() + delay, chunk))
                held += len(chunk)
                while held >= WINDOW_BYTES:
                    room.clear()
                    await room.wait()
        in_flight.put_nowait((loop.time() + delay, b""))

    taking = asyncio.create_task(take())
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while True:
            due, chunk = await in_flight.get()
            await asyncio.sleep(due - loop.time())
            if not chunk:
                break
            writer.write(chunk)
            await writer.drain()
            held -= len(chunk)
            room.set()
    taking.cancel()


async def serve(port: int, target: int, delay: float) -> None:
    async def connect(client_reader: asyncio.StreamReader, client_writer: asyncio.StreamWriter) -> None:
        await asyncio.sleep(2 * delay)
        reader, writer = await asyncio.open_connection(LOOPBACK, target, limit=CHUNK_BYTES)
        await asyncio.gather(carry(client_reader, writer, delay), carry(reader, client_writer, delay))

    server = await asyncio.start_server(connect, LOOPBACK, port, limit=CHUNK_BYTES)
    print("listening", file=sys.stderr, flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])))
