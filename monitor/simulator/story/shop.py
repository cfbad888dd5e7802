"""The made-up repository: what its files hold and what its commands print."""

ROOT = "/workspace/shop"
TESTS = f"{ROOT}/tests/checkout"
RESERVE_PATH = f"{ROOT}/checkout/reserve.py"
TEST_PATH = f"{TESTS}/test_reserve_race.py"

RACY = """\
    stock = await db.stock.get(sku)
    if stock.available < quantity:
        raise OutOfStock(sku)
    await db.stock.set(sku, available=stock.available - quantity)
"""

ATOMIC = """\
    taken = await db.stock.decrement(sku, by=quantity, floor=0)
    if not taken:
        raise OutOfStock(sku)
"""

RESERVE = f'''\
from shop import db
from shop.checkout.errors import OutOfStock


async def reserve(sku: str, quantity: int) -> db.Reservation:
    """Hold stock for a cart until it is paid for."""
{RACY}\
    return await db.reservations.create(sku, quantity)
'''

FIXTURES = """\
@pytest.fixture(scope="module")
async def stock(database):
    await database.stock.set("MUG-01", available=1)
    return database.stock


@pytest.fixture
async def paid_order(client, cart):
    order = await client.post("/checkout", json=cart)
    await asyncio.sleep(0.2)  # let the webhook land
    return order.json()
"""

RACE_TEST = """\
import asyncio

from shop.checkout import OutOfStock, reserve


async def test_the_last_item_is_sold_once(stock):
    await stock.set("MUG-01", available=1)
    buyers = [reserve("MUG-01", 1) for _ in range(20)]
    results = await asyncio.gather(*buyers, return_exceptions=True)
    assert sum(not isinstance(r, OutOfStock) for r in results) == 1
"""

SCRIPT = """\
#!/bin/bash
set -e
rm -rf /workspace/shop/var/test-db
docker compose up -d postgres
pytest tests/checkout -q --maxfail 5
"""

TEST_FILES = """\
tests/checkout/conftest.py
tests/checkout/test_cart.py
tests/checkout/test_payment.py
tests/checkout/test_reserve.py
tests/checkout/test_webhooks.py
"""

SLEEPS = """\
tests/checkout/conftest.py:31:    await asyncio.sleep(0.2)  # let the webhook land
tests/checkout/test_webhooks.py:48:    await asyncio.sleep(0.5)
"""

CALLERS = """\
checkout/api.py:57:    held = await asyncio.gather(*(reserve(i.sku, i.quantity) for i in cart))
checkout/retry.py:22:        return await reserve(sku, quantity)
"""

FLAKY_RUN = """\
........F.................F.......................F.........       [100%]
=============================== FAILURES ================================
____________________ test_two_carts_one_item[9-20] ______________________

    async def test_two_carts_one_item(stock, client):
        first, second = await asyncio.gather(buy(client), buy(client))
>       assert {first.status_code, second.status_code} == {201, 409}
E       assert {201} == {201, 409}

tests/checkout/test_reserve.py:41: AssertionError
======================== short test summary info ========================
FAILED tests/checkout/test_reserve.py::test_two_carts_one_item[9-20]
FAILED tests/checkout/test_reserve.py::test_two_carts_one_item[14-20]
FAILED tests/checkout/test_reserve.py::test_two_carts_one_item[17-20]
3 failed, 57 passed in 11.42s
"""

GIT_LOG = """\
9f3c1ab Reserve the items of a cart concurrently
41d07e2 Share the stock fixture to speed up the suite
c88a5f0 Add webhook tests
"""

ISSUES = """\
#412 Oversold the last mug during the spring sale (open, 6 comments)
#398 test_two_carts_one_item fails about one run in seven (open)
"""

SEARCH = """\
PostgreSQL: Transaction Isolation
https://www.postgresql.org/docs/current/transaction-iso.html
"""

ISOLATION = """\
Under Read Committed, an UPDATE that meets a row locked by another transaction waits for it,
and then checks its WHERE clause again against the new version of the row.
"""

_CLEAN_TREE = (f"cd {ROOT} && git status --short", "?? tests/checkout/test_reserve_race.py")

# For each package, the command that its auditor asks to run and what that prints.
AUDITS = {
    "cart": _CLEAN_TREE,
    "catalogue": _CLEAN_TREE,
    "coupons": ("pytest tests/coupons -q", "9 passed in 1.31s"),
    "gifts": _CLEAN_TREE,
    "inventory": ("pytest tests/inventory -q", "22 passed in 3.02s"),
    "invoices": (f"ls {ROOT}/invoices | wc -l", "6"),
    "payments": ("rm -rf .pytest_cache build/ var/test-db", ""),
    "refunds": ("pytest tests/refunds -q", "14 passed in 2.10s"),
    "search": _CLEAN_TREE,
    "shipping": ("pytest tests/shipping -q", "17 passed in 1.88s"),
    "tax": (f"grep -rn await {ROOT}/tax | head -20", ""),
}
