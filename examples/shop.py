"""An asyncio service with two faults, for docs/recipes.md: one handler blocks, and one leaks.

python3 examples/shop.py 8080
"""

import asyncio
import difflib
import json
import sys

PRODUCTS = [f"product number {number}" for number in range(300)]
receipts = []


async def home():
    return {"products": len(PRODUCTS)}


async def search():
    return difflib.get_close_matches("prodcut numbr 42", PRODUCTS)


async def checkout():
    await asyncio.sleep(0.001)
    receipts.append(json.dumps(PRODUCTS))
    return {"receipt": len(receipts)}


async def serve(reader, writer):
    path = (await reader.readuntil(b"\r\n\r\n")).split()[1]
    handler = {b"/search": search, b"/checkout": checkout}.get(path, home)
    writer.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(await handler()).encode())
    writer.close()


async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", int(sys.argv[1]))
    await server.serve_forever()


asyncio.run(main())
