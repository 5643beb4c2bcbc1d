import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=20, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--servers", action="store_true", help="also run tests that start servers")
    parser.addoption("--histories", type=int, default=2, help="how many random histories to try")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--servers"):
        for item in items:
            if "servers" in item.keywords:
                item.add_marker(pytest.mark.skip(reason="needs scripts/test --servers"))
