"""CLBlast's matrix product, with the sub-group shuffles that it uses on Intel's GPUs."""

import corpus_clblast
import numpy as np
import pytest

TUNING = {"PRECISION": 32, "GEMMK": 1, "KWG": 1, "KWI": 1, "KREG": 2, "VWM": 4, "VWN": 1}
TUNING |= {"MWG": 128, "NWG": 16, "MDIMC": 32, "MDIMA": 32, "NDIMC": 2, "NDIMB": 2}
TUNING |= {"USE_SUBGROUP_SHUFFLING": 1, "SUBGROUP_SHUFFLING_INTEL": 1}


@pytest.mark.exhaustive
@pytest.mark.parametrize("device", ["host", "host-newest", "cuda"])
def test_clblasts_gemm_with_shuffles_gives_numpys_product(run):
    # CLBlast assumes that a sub-group has 8 work-items, but does not ask for that.
    required = "reqd_work_group_size(MDIMC, NDIMC, 1)"
    source = corpus_clblast.PROGRAMS[0].text().replace(required, f"{required}, intel_reqd_sub_group_size(8)")
    source += "\n#if USE_SUBGROUP_SHUFFLING != 1\n#error CLBlast has turned the shuffles off\n#endif\n"
    a, b = np.random.default_rng(0).integers(-9, 10, (2, 128, 128)).astype("f4")
    launch = ("Xgemm", [128, 128, 128, 1, 0, a, b, np.zeros_like(a), 0, 0], (32, 16), (32, 2))
    [[_, _, c]] = run(source, [launch], defines=TUNING)
    assert (c == a @ b).all()
