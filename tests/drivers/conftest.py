import pytest

pytest.register_assert_rewrite("fake_machine")

from fake_machine import Machine  # noqa: E402


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)
