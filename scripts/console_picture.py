"""Makes docs/console.png from a real job under load. `./dev picture` runs it."""

import contextlib
import math
import time

from rig import Job, Mysql, Session, scratch_folder
from rig.browser import Console, open_chromium
from rig.mirror import jdbc
from rig.node import Node
from rig.tools import ROOT
from rig.workload import fill, in_background

ORDERS = 2000
SECONDS = 90


def trade(session: Session, _number: int) -> None:
    rows = int(900 + 450 * math.sin(time.time() / 7) + 250 * math.sin(time.time() / 2.3))
    session.sql(f"UPDATE orders SET total = total + 1 WHERE id <= {rows}")


def main() -> None:
    with contextlib.ExitStack() as stack:
        folder = scratch_folder()
        shop = stack.enter_context(Mysql()).database("shop")
        reporting = stack.enter_context(Mysql()).database("reporting")
        shop.sql("CREATE TABLE orders (id INT PRIMARY KEY, total DECIMAL(9, 2))")
        fill(shop, "orders", ORDERS, "n, n % 500")
        node = stack.enter_context(Node(folder, {"id": "a"}))
        source = shop.source() | {"startup.mode": "initial"}
        node.apply(Job(folder, source, jdbc(reporting), env={"job.name": "shop-to-reporting"}))
        stack.enter_context(in_background(shop, trade, 0.1))
        time.sleep(SECONDS)
        window = {"viewport": {"width": 1200, "height": 900}}
        web = stack.enter_context(Console(stack.enter_context(open_chromium()), node, **window)).sign_in()
        web.press("shop-to-reporting")
        web.expect_no_delay()
        web.page.locator(".plot").wait_for()
        web.page.mouse.move(0, 0)
        web.page.screenshot(path=ROOT / "docs/console.png", caret="initial")


if __name__ == "__main__":
    main()
