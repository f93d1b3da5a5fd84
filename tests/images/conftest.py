import pytest


@pytest.fixture(params=["host", "cuda", "driver"])
def conformant(request, gpushim, device_for):
    """A device that should follow the specification. A driver shows that the model of it is right.

    PoCL 3.1 does not: docs/reference/drivers.md lists its faults.
    """
    if request.param != "driver":
        return device_for(request.param)
    drivers = [one for one in gpushim.devices("opencl,images") if "PoCL" not in one.architecture]
    return drivers[0] if drivers else pytest.skip("there is no OpenCL driver with images but PoCL")
