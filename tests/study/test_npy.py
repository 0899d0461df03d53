"""Initial fields in files that NumPy itself writes."""

import pickle

import numpy as np
from numpy.testing import assert_array_equal
from study_case import StudyCase

SHAPE = (7, 5, 6)
COUNTS = np.arange(np.prod(SHAPE)).reshape(SHAPE) % 101


class NumpyFiles(StudyCase):
    def start_from(self, version=None, **fields):
        """The fields that a run of no steps writes back."""
        for option, array in fields.items():
            with open(self.folder / f"{option}.npy", "wb") as file:
                np.lib.format.write_array(file, array, version)
        inputs = " ".join(f"--{option.replace('_', '-')} {option}.npy" for option in fields)
        self.kgs(f"{inputs} --steps 0 --out out --overwrite")
        return [np.load(self.folder / f"out/{name}.npy") for name in ("psi", "phi", "phi_t")]

    def expect_refused(self, *causes, options=""):
        message = self.kgs(f"--phi0 bad.npy --steps 0 {options}", status=2)
        for cause in ("bad.npy", *causes):
            self.assertIn(cause, message)

    def test_every_type_and_order_gives_the_saved_values(self):
        for codes in ["<c16 <f8 ?", ">c16 >f4 <i8", "<c8 >f8 >i2", ">c8 <f4 u1", "<f4 >c8 >u4"]:
            for order in "CF":
                with self.subTest(codes=codes, order=order):
                    psi, phi, phi_t = codes.split()
                    wave = np.exp(1j * COUNTS) if "c" in psi else np.cos(COUNTS)
                    saved = {
                        "psi0": wave.astype(psi, order),
                        "phi0": (COUNTS / 7 - 3).astype(phi, order),
                        "phi_t0": COUNTS.astype(phi_t, order),
                    }
                    for read, array in zip(self.start_from(**saved), saved.values(), strict=True):
                        assert_array_equal(read, array)

    def test_every_version_of_the_format_is_read(self):
        view = (COUNTS / 3)[::-1, 2].T
        for version in [(1, 0), (2, 0), (3, 0)]:
            assert_array_equal(self.start_from(version, phi0=view)[1], view)

    def test_arrays_that_are_no_field_are_named(self):
        with_nan = np.asfortranarray(COUNTS, float)
        with_nan[4, 1, 2] = np.nan
        for array, cause in [
            (with_nan, "[4, 1, 2] is nan"),
            (COUNTS * 1j, "[0, 0, 1] is (0+1j)"),
            (COUNTS.astype(np.float16), "float16"),
            (COUNTS.astype(np.longdouble), "long double"),
            (COUNTS.astype(object), "Python objects"),
            (COUNTS.astype(str), "strings"),
            (COUNTS.astype([("re", "f8"), ("im", "f8")]), "structured"),
            (COUNTS.reshape(2, 3, 5, 7), "(2, 3, 5, 7)"),
            (np.float64(1), "()"),
        ]:
            with self.subTest(cause):
                np.save(self.folder / "bad.npy", array)
                self.expect_refused(cause)

    def test_meshgrids_default_indexing_is_recognised(self):
        np.save(self.folder / "bad.npy", np.meshgrid(*map(np.arange, SHAPE))[0])
        self.expect_refused("(7, 5, 6)", "(5, 7, 6)", "indexing='ij'", options="--grid 7x5x6")

    def test_files_saved_in_other_ways_are_named(self):
        for save, cause in [
            (np.savez, ".npz"),
            (np.savez_compressed, ".npz"),
            (np.savetxt, "is text"),
            (lambda file, array: pickle.dump(array, file), "pickle"),
            (lambda file, array: array.tofile(file), "no NumPy header"),
            (lambda file, array: [np.save(file, array), np.save(file, array)], "more data"),
            (lambda file, array: [np.save(file, array), file.truncate(200)], "expected 368 bytes"),
        ]:
            with self.subTest(cause):
                with open(self.folder / "bad.npy", "wb") as file:
                    save(file, COUNTS[0] / 2)
                self.expect_refused(cause)
