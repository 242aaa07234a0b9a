"""How the preloaded library behaves in a process. GABBRO_TEST_LIBRARY names it, and GABBRO_BACKEND its back end."""

import _ctypes
import ctypes
import functools
import os
import subprocess
import sys
import sysconfig
import tempfile
import unittest
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from call_log import take_entries
from problems import NAMES, Arguments, Lapack, assert_agree, make_inputs

LIBRARY = Path(os.environ["GABBRO_TEST_LIBRARY"]).resolve()
SYSTEM = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"
REFERENCES = {"int32": f"{SYSTEM}/lapack/liblapack.so.3", "int64": f"{SYSTEM}/lapack64/liblapack64.so.3"}
Test = Callable[["InAProcess"], None]


def preloaded(**variables: str) -> Callable[[Test], Test]:
    """Runs a test in a process of its own, with these GABBRO_ variables."""

    def decorate(test: Test) -> Test:
        @functools.wraps(test)
        def in_own_process(self: "InAProcess") -> None:
            if "GABBRO_LOG_FILE" in os.environ:
                return test(self)
            with tempfile.NamedTemporaryFile() as log:
                chosen = {"BACKEND": os.getenv("GABBRO_BACKEND", "host"), "LOG": "1", "LOG_FILE": log.name}
                environment = {f"GABBRO_{name}": value for name, value in (chosen | variables).items()}
                done = subprocess.run(
                    [sys.executable, __file__, f"InAProcess.{test.__name__}"],
                    env=os.environ | environment | {"LD_PRELOAD": str(LIBRARY)},
                    capture_output=True,
                    text=True,
                    check=False,
                )
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

        return in_own_process

    return decorate


def routes() -> set[str]:
    return {entry.route for entry in take_entries(os.environ["GABBRO_LOG_FILE"])}


def is_loaded(library: str) -> bool:
    return library in Path("/proc/self/maps").read_text()


class InAProcess(unittest.TestCase):
    """The program's LAPACK is loaded locally, as Python's is."""

    def setUp(self) -> None:
        self.own = Lapack(ctypes.CDLL("libopenblas.so.0"))
        self.ours = Lapack(ctypes.CDLL(None))

    def check(self, name: str, inputs: Arguments, route: str) -> Arguments:
        """The call takes the route, and gives what the program's LAPACK does."""
        expected = self.own.call(name, inputs)
        routes()
        actual = self.ours.call(name, inputs)
        self.assertEqual(
            take_entries(os.environ["GABBRO_LOG_FILE"])[-1][:2], (self.ours.form.format(name), route)
        )
        assert_agree(name, actual, expected)
        return actual

    def check_every_routine(self, shapes: list[tuple[int, int, int]]) -> None:
        for name in NAMES:
            for number, shape in enumerate(shapes):
                self.check(name, make_inputs(name, *shape, second_letters=number % 2 == 1), "served")

    @preloaded(MIN_SIZE="0", BLOCK_SIZE="8")
    def test_every_routine_leaves_lapacks_formats(self) -> None:
        self.check_every_routine([(45, 30, 3), (45, 30, 20), (21, 34, 17), (21, 34, 1)])

    @preloaded(MIN_SIZE="0")
    def test_64_bit_integers_under_plain_names(self) -> None:
        self.own = Lapack(ctypes.CDLL(REFERENCES["int64"]), integer="int64")
        # Its dgesv calls our symbols. So do we, with the 32-bit integers of the LAPACK that was loaded first.
        inputs = make_inputs("dgesv", 0, 30, 2)
        actual = self.own.call("dgesv", inputs)
        served = [
            entry.symbol for entry in take_entries(os.environ["GABBRO_LOG_FILE"]) if entry.route == "served"
        ]
        self.assertEqual(served, ["dgetrf_", "dgetrs_"])
        assert_agree("dgesv", actual, self.ours.call("dgesv", inputs))

    def load_plugin(self, folder: str, lapack: str) -> ctypes.CDLL:
        """Its `plugin_dgesv_` calls the dgesv of `lapack`, which is one of Debian's."""
        source = """void dgesv_(); volatile int calls;
            void plugin_dgesv_(void* n, void* r, void* A, void* a, void* P, void* B, void* b, void* i) {
              dgesv_(n, r, A, a, P, B, b, i); ++calls; }"""
        plugin = f"{folder}/{Path(lapack).name}"
        command = ["cc", "-std=c11", "-shared", "-fPIC", "-xc", "-", "-xnone", lapack, "-o", plugin]
        subprocess.run(command, input=source, text=True, check=True)
        return ctypes.CDLL(plugin)

    @preloaded()
    def test_a_plugin_takes_the_place_of_one_with_other_integers(self) -> None:
        inputs = make_inputs("dgesv", 0, 9, 2)
        expected = self.own.call("dgesv", inputs)
        # With both loaded already, the second plugin gets the addresses of the first.
        held = [ctypes.CDLL(lapack) for lapack in REFERENCES.values()]
        with tempfile.TemporaryDirectory() as folder:
            for integer, lapack in zip(REFERENCES, held, strict=True):
                plugin = self.load_plugin(folder, lapack._name)
                assert_agree("dgesv", Lapack(plugin, "plugin_{}_", integer).call("dgesv", inputs), expected)
                _ctypes.dlclose(plugin._handle)
                self.assertFalse(is_loaded(folder))

    @preloaded()
    def test_a_global_lapack_is_closed_between_calls(self) -> None:
        inputs = make_inputs("dgesv", 0, 9, 2)
        lapack = ctypes.CDLL(REFERENCES["int32"], ctypes.RTLD_GLOBAL)
        self.check("dgesv", inputs, "small")
        _ctypes.dlclose(lapack._handle)
        self.check("dgesv", inputs, "small")

    @preloaded(MIN_SIZE="0")
    def test_the_symbols_of_the_wheels(self) -> None:
        import scipy.linalg

        site = Path(scipy.linalg.__file__).parents[2]
        for package, form, integer in ("numpy", "scipy_{}_64_", "int64"), ("scipy", "scipy_{}_", "int32"):
            self.own = Lapack(
                ctypes.CDLL(str(next(site.glob(f"{package}.libs/libscipy_openblas*")))), form, integer
            )
            self.ours = Lapack(self.ours.library, form, integer)
            self.check_every_routine([(31, 27, 2)])

    def test_it_exports_only_lapack_and_needs_only_libc(self) -> None:
        symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", LIBRARY], text=True).split()
        forms = "{}_", "{}_64_", "scipy_{}_", "scipy_{}_64_"
        self.assertCountEqual(symbols, [form.format(name) for name in NAMES for form in forms])
        self.assertNotRegex(
            subprocess.check_output(["ldd", LIBRARY], text=True), r"\tlib(?!(c|dl|pthread)\.so)"
        )

    @preloaded()
    def test_small_and_shallow_calls_do_not_load_the_core(self) -> None:
        for name in NAMES:
            self.check(name, make_inputs(name, 9, 8, 2), "small")
        self.check("sgetrs", make_inputs("sgetrs", 0, 1500, 1), "small")
        self.assertFalse(is_loaded("libgabbro.so"))

    @preloaded()
    def test_a_large_call_is_served_and_leaves_the_blas_alone(self) -> None:
        self.own.library.openblas_set_num_threads(2)
        self.check("dgesv", make_inputs("dgesv", 0, 1100, 1), "served")
        self.assertEqual(self.own.library.openblas_get_num_threads(), 2)
        for private in "magma_init", "dgemm_", "cblas_dgemm":
            self.assertFalse(hasattr(self.ours.library, private))

    @preloaded(MIN_SIZE="0")
    def test_queries_and_bad_arguments_are_the_programs_own(self) -> None:
        for name in NAMES:
            inputs = make_inputs(name, 9, 8, 2)
            self.assertLess(self.check(name, inputs | {"lda": 1}, "invalid")["info"], 0)
            if "lwork" in inputs:
                best = self.check(name, inputs | {"lwork": -1}, "query")["work"][0]
                self.assertEqual(best, self.own.call(name, inputs | {"lwork": -1})["work"][0])
                self.assertEqual(best, self.check(name, inputs, "served")["work"][0])

    @preloaded(MIN_SIZE="0", BLOCK_SIZE="4")
    def test_where_magma_differs_from_lapack(self) -> None:
        inputs = make_inputs("dgesv", 0, 12, 0)
        factored = self.ours.call("dgesv", inputs)
        expected = self.own.call("dgetrf", make_inputs("dgetrf", 12, 12, 0))
        assert_agree(
            "dgesv with no right-hand side", factored, {role: expected[role] for role in ("A", "ipiv")}
        )

        inputs = make_inputs("dgels", 14, 9, 2)
        self.assertFalse(self.check("dgels", inputs | {"A": 0 * inputs["A"]}, "served")["B"][:14].any())
        expected = self.own.call("dgels", inputs)
        for scale in 2.0**1022, 2.0**-1000:
            scaled = self.ours.call("dgels", inputs | {"A": inputs["A"] * scale, "B": inputs["B"] * scale})
            np.testing.assert_allclose(scaled["B"][:9], expected["B"][:9], atol=1e-14)
            np.testing.assert_allclose(scaled["B"][9:14] / scale, expected["B"][9:14], atol=1e-14)

        for second_letters in False, True:
            inputs = make_inputs("zpotrf", 0, 30, 0, second_letters)
            inputs["A"][22, 22] = -1
            ours, theirs = (lapack.call("zpotrf", inputs) for lapack in (self.ours, self.own))
            self.assertEqual(ours["info"], 23)
            np.testing.assert_allclose(ours["A"][:22, :22], theirs["A"][:22, :22], atol=1e-14)
        self.assertEqual(routes(), {"served"})

    @preloaded(MIN_SIZE="0")
    def test_a_forked_child_forwards(self) -> None:
        inputs = make_inputs("dposv", 0, 40, 2)
        self.check("dposv", inputs, "served")
        if (child := os.fork()) == 0:
            try:
                self.check("dposv", inputs, "forked")
                os._exit(0)
            finally:
                os._exit(1)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
        self.check("dposv", inputs, "served")

    @preloaded(BACKEND="auto", MIN_SIZE="0")
    def test_without_a_gpu_all_is_forwarded(self) -> None:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        for name in NAMES:
            self.check(name, make_inputs(name, 9, 8, 2), "no-gpu")

    @preloaded(BACKEND="neither", MIN_SIZE="0")
    def test_a_bad_setting_is_named_and_loses_nothing(self) -> None:
        self.check("dgesv", make_inputs("dgesv", 0, 8, 2), "no-gpu")
        last_error = ctypes.CDLL(str(LIBRARY.with_name("libgabbro.so"))).gabbro_last_error
        last_error.restype = ctypes.c_char_p
        self.assertIn(b"GABBRO_BACKEND", last_error())

    @preloaded(BACKEND="auto")
    def test_the_gpu_starts_only_after_enough_work(self) -> None:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        # A zero in the corner ends each call at once.
        inputs = {"uplo": "L", "n": 3000, "A": np.zeros((3000, 3000), order="F"), "lda": 3000, "info": 0}
        run, arguments = self.ours.bind("dpotrf", inputs)
        for _ in range(200):
            run()
        taken = [entry.route for entry in take_entries(os.environ["GABBRO_LOG_FILE"])]
        early = taken.count("early")
        self.assertTrue(10 < early < 200, early)
        self.assertEqual(taken, ["early"] * early + ["no-gpu"] * (200 - early))
        self.assertEqual(arguments["info"], 1)

    @preloaded(BACKEND="auto")
    def test_an_early_gesv_factors_and_then_solves(self) -> None:
        for name in "sgesv", "dgesv", "cgesv", "zgesv":
            inputs = make_inputs(name, 0, 700, 2)
            self.check(name, inputs, "early")
            inputs["A"][:, 5] = 0
            singular = self.check(name, inputs, "early")
            self.assertEqual(singular["info"], 6)
            np.testing.assert_array_equal(singular["B"], inputs["B"])

    @preloaded(MIN_SIZE="0", MEMORY_LIMIT="100")
    def test_a_failed_allocation_gives_the_right_answer(self) -> None:
        for name in NAMES:
            self.check(name, make_inputs(name, 45, 30, 3), "declined")

    @preloaded(MIN_SIZE="0", MEMORY_LIMIT="600K")
    def test_a_matrix_that_does_not_fit(self) -> None:
        for name, route in {
            "dgesv": "served",
            "dpotrs": "served",
            "dgels": "declined",
            "dgetri": "declined",
        }.items():
            self.check(name, make_inputs(name, 310, 300, 3), route)

    @preloaded(MIN_SIZE="0", BLOCK_SIZE="8")
    def test_threads_from_the_first_call(self) -> None:
        calls = [(name, make_inputs(name, 45, 30, 3)) for name in NAMES for _ in range(3)]
        with ThreadPoolExecutor(6) as pool:
            results = list(pool.map(lambda call: self.ours.call(*call), calls))
        self.assertEqual(routes(), {"served"})
        for (name, inputs), actual in zip(calls, results, strict=True):
            assert_agree(name, actual, self.own.call(name, inputs))


if __name__ == "__main__":
    unittest.main()
