import pytest
from cuda_rigs import without_gpu


@pytest.fixture
def no_gpu(tmp_path):
    """NVRTC, and no driver of any kind."""
    return without_gpu(tmp_path)
