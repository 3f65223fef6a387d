import io
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.support import PUMP, gaussians, write_samples
from wrtest_cli.io.store.npz import pack


def test_the_same_inputs_give_the_same_bytes_on_any_number_of_threads(wrtest):
    files = write_samples(*gaussians(0, (700, 500), 6))
    wrtest(f"fit {files} -o a --threads 1 -q")
    wrtest(f"fit {files} -o b -q")
    assert Path("a").read_bytes() == Path("b").read_bytes()


def test_numpy_opens_it_without_pickle_and_show_repeats_fit(wrtest):
    fit = wrtest(f"fit {write_samples(*gaussians(0))} -o m.npz --json").json
    arrays = dict(np.load("m.npz", allow_pickle=False))
    assert (arrays["format_version"], arrays["columns"].tolist()) == (3, ["x0", "x1", "x2"])
    assert wrtest("show m.npz --json").json.items() < fit.items()


def test_lfds_are_in_the_users_units_and_give_the_divergences(wrtest):
    samples = gaussians(0)
    found = wrtest(f"fit {write_samples(*samples)} --loss exp -o m.npz --json").json["pairs"][0]["divergences"]
    lfd = wrtest("show m.npz --lfd -").table
    assert sorted(lfd.x0) == pytest.approx(sorted(np.vstack(samples)[:, 0]))
    assert (lfd.p1.sum(), lfd.p2.sum()) == pytest.approx((1, 1))
    assert found["tv"] == pytest.approx((lfd.p1 - lfd.p2).abs().sum() / 2)
    assert found["hellinger2"] == pytest.approx(1 - np.sqrt(lfd.p1 * lfd.p2).sum())
    assert found["chi2"] == pytest.approx(((lfd.p1 - lfd.p2) ** 2 / (lfd.p1 + lfd.p2)).sum() / 2)


def changed(name, change):
    def damage(model):
        arrays, out = dict(np.load(model)), io.BytesIO()
        np.savez(out, **arrays | {name: change(arrays.get(name))})
        return out.getvalue()

    return damage


def without(name):
    """With a checksum that fits."""

    def damage(model):
        arrays = {
            key: value for key, value in np.load(model).items() if key not in (name, "checksum", "format_version")
        }
        return pack(arrays, 3)

    return damage


def lying_header(_):
    header, out = io.BytesIO(), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**13,)})
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("h1.rows.npy", header.getvalue())
    return out.getvalue()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda _: b"", "is empty"),
        (lambda model: model.read_bytes()[:5000], "cut short"),
        (lambda _: b"a,b\n1,2\n", "not a wrtest model"),
        (changed("format_version", lambda _: np.array("one")), "no format version"),
        (changed("format_version", lambda version: version + 1), "newer"),
        (changed("pair1_2.ceilings", lambda values: values + 0.001), "checksum"),
        (without("pair1_2.ceilings"), "its arrays are inconsistent"),
        (changed("extra", lambda _: np.array([{}], object)), "not a wrtest model"),
        (lying_header, "damaged"),
    ],
)
def test_a_damaged_model_is_refused(wrtest, pump_model, damage, cause):
    Path("m.npz").write_bytes(damage(pump_model))
    assert cause in wrtest(f"detect m.npz {PUMP}/stream.csv", code=2).err
