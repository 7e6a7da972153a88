import pytest
from storage.workload import small_thresholds


@pytest.fixture
def small():
    with small_thresholds():
        yield
