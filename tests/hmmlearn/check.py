"""Tests of examples/hmmlearn_json.py. The argument is the program test_library."""

import errno
import json
import logging
import math
import os
import pickle
import resource
import socket
import stat
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
from hmmlearn import base, hmm, vhmm
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "examples"))
import hmmlearn_json  # noqa: E402

PROGRAM = sys.argv.pop(1)
FIXTURES = ROOT / "tests" / "fixtures" / "version1"
COVARIANCE_TYPES = ("full", "diag", "spherical", "tied")
logging.getLogger("hmmlearn").setLevel(logging.ERROR)
np.seterr(divide="ignore")  # hmmlearn takes the logarithm of zero mixture weights
threadpool_limits(1)  # threads only slow down fits of this size


def create_model(model_class, options=None, dtype=float, **attributes):
    """Return a model of two states with the given attributes."""
    model = model_class(2, **(options or {}))
    defaults = {"startprob_": [0.6, 0.4], "transmat_": [[0.7, 0.3], [0.1, 0.9]]}
    for name, values in (defaults | attributes).items():
        setattr(model, name, np.array(values, dtype=dtype))
    return model


def create_categorical(model_class=hmm.CategoricalHMM, **attributes):
    return create_model(model_class, **({"emissionprob_": [[0.1, 0.9], [0.6, 0.4]]} | attributes))


def create_multinomial(n_trials, **attributes):
    return create_categorical(hmm.MultinomialHMM, options={"n_trials": n_trials}, **attributes)


def create_gaussian(covariance_type, covars, **attributes):
    """Assigns _covars_ as fit does, without validation."""
    attributes = {"means_": [[0, 0], [1, 1]], "_covars_": covars} | attributes
    return create_model(hmm.GaussianHMM, {"covariance_type": covariance_type}, **attributes)


def create_mixture(covariance_type, covars, **attributes):
    defaults = {"weights_": [[0.5, 0.5], [1, 0]], "means_": [[[0, 0], [2, 2]], [[1, 1], [3, 3]]]}
    options = {"covariance_type": covariance_type, "n_mix": 2}
    return create_model(hmm.GMMHMM, options, covars_=covars, **(defaults | attributes))


def compute_hmmkit_scores(cases):
    """Map each name to hmmkit's score, its score after training, and hmmlearn's score of that trained model.

    A case is (name, model, data). The prefix of the name selects the emission type in C++.
    """
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        for name, model, _ in cases:
            hmmlearn_json.save(model, directory / f"{name}.json")
        (directory / "data").write_text(json.dumps({name: data.tolist() for name, _, data in cases}))
        subprocess.run(
            [PROGRAM, "[hmmlearn]"], env=os.environ | {"HMMKIT_EXCHANGE": directory_name}, check=True
        )
        scores = json.loads((directory / "scores").read_text())
        return {
            name: (*scores[name], hmmlearn_json.load(directory / f"{name}.json").score(data))
            for name, _, data in cases
        }


def generate_fitted_cases():
    random = np.random.default_rng(1)
    states = np.repeat(random.integers(3, size=30), 10)
    symbols = (states + random.integers(3, size=300))[:, None]
    yield "discrete", hmm.CategoricalHMM(3, random_state=1).fit(symbols), symbols
    variational = vhmm.VariationalCategoricalHMM(3, n_iter=3, random_state=1)
    yield "discrete_variational", variational.fit(symbols), symbols
    for column_count in (1, 4):
        noise = random.normal(size=(300, column_count)) @ random.normal(size=(column_count, column_count))
        data = 3 * states[:, None] + noise
        for covariance_type in COVARIANCE_TYPES:
            options = {"covariance_type": covariance_type, "n_iter": 3, "random_state": 1}
            suffix = f"{covariance_type}_{column_count}"
            yield f"gaussian_{suffix}", hmm.GaussianHMM(3, **options).fit(data), data
            yield f"mixture_{suffix}", hmm.GMMHMM(3, n_mix=2, **options).fit(data), data
            if column_count > 1:
                variational = vhmm.VariationalGaussianHMM(3, **options)
                yield f"gaussian_variational_{suffix}", variational.fit(data), data


class ScoreTests(unittest.TestCase):
    def check_scores(self, cases, tolerance=1e-11):
        results = compute_hmmkit_scores(cases)
        for name, model, data in cases:
            with self.subTest(name):
                initial_score, trained_score, loaded_score = results[name]
                self.assertTrue(math.isfinite(initial_score))
                self.assertGreater(trained_score, initial_score)
                np.testing.assert_allclose(initial_score, model.score(data), rtol=tolerance)
                np.testing.assert_allclose(loaded_score, trained_score, rtol=tolerance)

    def test_fitted_models(self):
        self.check_scores(list(generate_fitted_cases()))

    def test_count_models(self):
        random = np.random.default_rng(2)
        states = np.repeat(random.integers(2, size=20), 10)
        counts = random.poisson(np.array([[1, 6, 3], [5, 2, 3]])[states])
        draws = random.multinomial(7, np.array([[0.2, 0.7, 0.1], [0.5, 0.2, 0.3]])[states])
        options = {"n_iter": 2, "random_state": 1}
        zero_rates = create_model(hmm.PoissonHMM, lambdas_=[[0, 6, 3], [5, 2, 0.5]])
        zero_probabilities = create_multinomial(7, emissionprob_=[[0.3, 0.7, 0], [0.5, 0.2, 0.3]])
        self.check_scores(
            [
                ("poisson", hmm.PoissonHMM(2, **options).fit(counts), counts),
                ("poisson_zero_rate", zero_rates, counts),
                ("multinomial", hmm.MultinomialHMM(2, n_trials=7, **options).fit(draws), draws),
                ("multinomial_varying_totals", hmm.MultinomialHMM(2, **options).fit(counts), counts),
                ("multinomial_zero_probability", zero_probabilities, draws),
            ]
        )

    def test_degenerate_models(self):
        class Subclass(hmm.CategoricalHMM):
            def _do_mstep(self, stats):
                pass

        data = np.random.default_rng(3).normal(size=(60, 2)) * [1e-3, 1]
        symbols = (data[:, 1:] > 0).astype(int)
        singular, regular = np.diag([0.0, 1.0]), [[2, 1], [1, 2]]
        # Where column 0 equals the mean, a variance of zero determines the score.
        clipped = data.copy()
        clipped[:30] = data[:30] * [0, 1] + [0, 5]
        means = [[0, 5], [1, 1]]
        self.check_scores(
            [
                ("gaussian_singular", create_gaussian("full", [singular, regular]), data),
                ("gaussian_singular_tied", create_gaussian("tied", singular), data),
                ("gaussian_indefinite", create_gaussian("tied", np.diag([-1e-9, 1])), data),
                ("gaussian_asymmetric", create_gaussian("tied", [[2, -1], [1, 2]]), data),
                ("gaussian_mixed_units", create_gaussian("tied", [[1e-8, 0.5], [0.5, 1e8]]), data),
                ("gaussian_zero", create_gaussian("diag", [[0, 1], [1, 1]], means_=means), clipped),
                ("gaussian_negative", create_gaussian("diag", [[-1e-17, 1], [1, 1]], means_=means), clipped),
                ("gaussian_zero_spherical", create_gaussian("spherical", [0, 1]), data),
                ("gaussian_spherical_column", create_gaussian("spherical", [[2], [1]]), data),
                ("gaussian_spherical_unequal", create_gaussian("spherical", [[1, 2], [3, 4]]), data),
                ("mixture_singular", create_mixture("full", [[singular, regular]] * 2), data),
                ("mixture_singular_tied", create_mixture("tied", [singular, regular]), data),
                ("mixture_zero", create_mixture("diag", [[[1, 1], [0, 1]], [[0, 0], [1, 1]]]), data),
                ("mixture_zero_spherical", create_mixture("spherical", [[1, 0], [1, 0]]), data),
                ("discrete_subclass", create_categorical(Subclass), symbols),
                ("discrete_denormal", create_categorical(emissionprob_=[[1, 5e-324]] * 2), symbols),
            ]
        )

    def test_rank_deficient_covariance(self):
        """With 1e-7 on the diagonal the condition number is 2e7, so the rounding error is up to 4e-9."""
        data = np.random.default_rng(4).normal(size=(60, 2)) @ [[1, 1], [0, 1e-2]]
        self.check_scores([("gaussian", create_gaussian("tied", np.ones((2, 2))), data)], tolerance=1e-8)

    def test_float32_models(self):
        """hmmlearn computes with these in float32, whose epsilon is 1.2e-7."""
        data = np.random.default_rng(5).normal(size=(60, 2))
        correlated = [[3, 2.9999], [2.9999, 3]]
        cases = [
            ("discrete", create_categorical(dtype=np.float32), (data[:, :1] > 0).astype(int)),
            ("gaussian_correlated", create_gaussian("tied", correlated, dtype=np.float32), data),
            ("gaussian_zero", create_gaussian("diag", [[0, 1], [0.3, 1]], dtype=np.float32), data),
        ]
        self.check_scores(cases, tolerance=1e-6)


class DirectoryTestCase(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.path = self.directory / "model.json"


class ConversionTests(DirectoryTestCase):
    def test_invalid_models_are_rejected(self):
        # State 1 occurs only at the last step, so fit counts no transition from it.
        zero_row = create_categorical(emissionprob_=np.eye(2), options={"init_params": "", "n_iter": 1})
        zero_row.fit([[0], [0], [1]])
        nearly_singular = [[1, 1], [1, 1 + 1e-15]]
        np.linalg.cholesky(nearly_singular)
        no_emission = create_model(hmm.GaussianHMM, means_=[[0], [1]])
        cases = [
            (hmm.GaussianHMM(2), "not fitted: it has no startprob_"),
            (no_emission, "not fitted: it has no _covars_"),
            (zero_row, "row 1 of transmat_ sums to 0.0, not 1: fit had no counts"),
            (create_categorical(startprob_=[0.333333, 0.666666]), "startprob_ sums to 0.99999"),
            (create_categorical(startprob_=[1.5, -0.5]), r"startprob_\[1\] is -0.5, but must be at least 0"),
            (create_categorical(transmat_=np.eye(3)), r"transmat_ has shape \(3, 3\), expected \(2, 2\)"),
            (create_categorical(options={"n_features": 3}), "emissionprob_ must have shape"),
            (create_gaussian("diag", [[1, 1], [1, np.nan]]), r"covars_\[1, 1\] is nan, but must be finite"),
            (create_gaussian("diag", [[1], [1]]), r"has shape \(2, 1\), expected \(2, 2\)"),
            (create_gaussian("tied", np.eye(2), means_=[[0, np.inf]] * 2), r"means_\[0, 1\] is inf"),
            (create_gaussian("banded", np.eye(2)), "covariance_type is 'banded'"),
            (create_gaussian("tied", [[1, 2], [2, 1]]), "covars_ is not positive definite"),
            (create_gaussian("full", [np.eye(2), nearly_singular]), r"covars_\[1\] is nearly singular"),
            (create_gaussian("tied", np.full((2, 2), 2.0**20)), "covars_ is nearly singular"),
            (create_mixture("full", [[np.eye(2), nearly_singular]] * 2), r"covars_\[0\]\[1\] is nearly"),
            (create_mixture("spherical", [[1, -1], [1, 1]]), "must be non-negative"),
            (create_mixture("spherical", np.ones((2, 2)), weights_=np.ones((2, 2))), "weights_ sums to 2"),
            (create_model(hmm.PoissonHMM, lambdas_=[[1], [-1]]), r"lambdas_\[1, 0\] is -1"),
            (create_multinomial(3, emissionprob_=[[1 - 1e-13, 0]] * 2), "emissionprob_ sums to 0.99999"),
            *((create_multinomial(count), f"n_trials is {count}") for count in (None, -1, 2.5, 2**31)),
        ]
        for model, message in cases:
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                hmmlearn_json.save(model, self.path)
        self.assertEqual(list(self.directory.iterdir()), [])

    def test_custom_scoring_is_rejected(self):
        with self.assertRaisesRegex(TypeError, "BaseHMM is not a model class"):
            hmmlearn_json.save(create_model(base.BaseHMM), self.path)
        for name in ("_compute_likelihood", "_compute_log_likelihood", "_score_log", "score"):
            subclass = type("Custom", (hmm.CategoricalHMM,), {name: lambda self, data: 0})
            with self.assertRaisesRegex(TypeError, f"Custom overrides CategoricalHMM.{name},"):
                hmmlearn_json.save(create_categorical(subclass), self.path)

    def test_n_trials_round_trip(self):
        for n_trials, expected in ((7, 7), (0, 0), (np.array([4, 4]), 4), (np.array([2, 9, 9]), 7)):
            hmmlearn_json.save(create_multinomial(n_trials), self.path)
            self.assertEqual(json.loads(self.path.read_text())["model"]["emission"]["trials"], expected)
            self.assertEqual(hmmlearn_json.load(self.path).n_trials, expected)

    def test_count_fixtures_round_trip(self):
        for name, model_class in (("poisson", hmm.PoissonHMM), ("multinomial", hmm.MultinomialHMM)):
            fixture = FIXTURES / f"{name}.json"
            model = hmmlearn_json.load(fixture)
            self.assertIsInstance(model, model_class)
            hmmlearn_json.save(model, self.path)
            fields = json.loads(fixture.read_text())["model"]
            expected = {key: fields[key] for key in ("initial", "transition", "emission")}
            self.assertEqual(json.loads(self.path.read_text())["model"], expected)

    def test_load_normalizes_rounded_rows(self):
        model = hmmlearn_json.load(FIXTURES / "float.json")  # 0.33333334 + 0.6666667
        np.testing.assert_allclose(model.emissionprob_.sum(axis=1), 1, rtol=1e-15)
        self.path.write_text((FIXTURES / "poisson.json").read_text().replace("0.75", "0.5"))
        with self.assertRaisesRegex(ValueError, "sums to 0.75"):
            hmmlearn_json.load(self.path)

    def test_sparse_transitions_become_dense(self):
        model = hmmlearn_json.load(FIXTURES / "sparse.json")
        self.assertEqual(model.transmat_.tolist(), [[0, 1], [0.3, 0.7]])

    def test_unsupported_files_are_rejected(self):
        messages = {
            "final": "final",
            "deep_logs": "too small",
            "unnormalised": "unnormalised",
            "gamma": "gamma",
            "logit": "logit",
        }
        for name, message in messages.items():
            with self.assertRaisesRegex(ValueError, message):
                hmmlearn_json.load(FIXTURES / f"{name}.json")


ACCESS_ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
USER_ID, OTHER_ID = 54321, 54322
requires_root = unittest.skipUnless(os.geteuid() == 0, "changing the uid requires root")


def encode_acl(user_id, group_bits=4):
    """Linux's encoding of user::rw-, user:user_id:rw-, group::group_bits, mask::rw-, other::---."""
    entries = [(1, 6, -1), (2, 6, user_id), (4, group_bits, -1), (16, 6, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def get_permissions(path):
    status = path.stat()
    return status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)


def drop_privileges(groups=()):
    if os.geteuid() == 0:
        os.setgroups(groups)
        os.setgid(USER_ID)
        os.setuid(USER_ID)


def save_in_child(path, prepare=drop_privileges):
    """Call `prepare` and then save in a child process. Return the exception or None."""
    read_end, write_end = os.pipe()
    if (process_id := os.fork()) == 0:
        result = None
        try:
            prepare()
            hmmlearn_json.save(create_categorical(), path)
        except BaseException as error:
            result = error
        finally:
            os.write(write_end, pickle.dumps(result))
            os._exit(0)
    os.close(write_end)
    with os.fdopen(read_end, "rb") as pipe:
        result = pickle.load(pipe)
    os.waitpid(process_id, 0)
    return result


class FileTests(DirectoryTestCase):
    def setUp(self):
        super().setUp()
        self.directory.chmod(0o777)
        self.path.write_text("old")
        self.addCleanup(os.umask, os.umask(0o027))

    def save(self, path=None):
        hmmlearn_json.save(create_categorical(), path or self.path)

    def set_attribute(self, path, name, value):
        try:
            os.setxattr(path, name, value)
        except OSError as error:
            if error.errno != errno.ENOTSUP:
                raise
            self.skipTest(f"the file system does not support {name}")

    def assert_is_model(self, text):
        self.assertEqual(json.loads(text)["model"]["initial"], [0.6, 0.4])

    def assert_replaced(self):
        self.assert_is_model(self.path.read_text())
        self.assertEqual(list(self.directory.iterdir()), [self.path])

    def assert_failed(self, error, message):
        self.assertIsInstance(error, OSError)
        self.assertRegex(str(error), f"cannot save {self.path}: .*{message}")
        self.assertEqual(self.path.read_text(), "old")
        self.assertEqual(list(self.directory.iterdir()), [self.path])

    def test_mode_is_preserved(self):
        for mode in (0o600, 0o666, 0o2754):
            self.path.chmod(mode)
            self.save()
            self.assertEqual(get_permissions(self.path)[2], mode)
        self.assert_replaced()

    def test_new_file_follows_umask_or_default_acl(self):
        self.save(self.directory / ("n" * 255))
        self.assertEqual(get_permissions(self.directory / ("n" * 255))[2], 0o640)
        self.set_attribute(self.directory, DEFAULT_ACL, encode_acl(OTHER_ID))
        self.save(self.directory / "new")
        self.assertEqual(os.getxattr(self.directory / "new", ACCESS_ACL), encode_acl(OTHER_ID))

    def test_default_acl_is_not_inherited(self):
        self.set_attribute(self.directory, DEFAULT_ACL, encode_acl(OTHER_ID))
        self.save()
        self.assertNotIn(ACCESS_ACL, os.listxattr(self.path))

    def test_extended_attributes_are_preserved(self):
        self.set_attribute(self.directory, DEFAULT_ACL, encode_acl(OTHER_ID))
        attributes = {ACCESS_ACL: encode_acl(USER_ID), "user.origin": b"test"}
        for name, value in attributes.items():
            self.set_attribute(self.path, name, value)
        self.save()
        self.assert_replaced()
        self.assertEqual({name: os.getxattr(self.path, name) for name in attributes}, attributes)

    @requires_root
    def test_owner_and_group_are_preserved_where_allowed(self):
        os.chown(self.path, OTHER_ID, OTHER_ID)
        self.path.chmod(0o660)
        self.save()
        self.assertEqual(get_permissions(self.path), (OTHER_ID, OTHER_ID, 0o660))
        self.assertIsNone(save_in_child(self.path, lambda: drop_privileges([OTHER_ID])))
        self.assertEqual(get_permissions(self.path), (USER_ID, OTHER_ID, 0o660))

    @requires_root
    def test_group_changes_only_if_it_has_the_permissions_of_others(self):
        os.chown(self.path, USER_ID, OTHER_ID)
        self.path.chmod(0o664)
        self.assertIn(f"not in its group {OTHER_ID}", str(save_in_child(self.path)))
        self.assertEqual(self.path.read_text(), "old")
        self.path.chmod(0o644)
        self.assertIsNone(save_in_child(self.path))
        self.assertEqual(get_permissions(self.path), (USER_ID, USER_ID, 0o644))
        os.chown(self.path, USER_ID, OTHER_ID)
        self.set_attribute(self.path, ACCESS_ACL, encode_acl(OTHER_ID))
        self.assertIn(f"not in its group {OTHER_ID}", str(save_in_child(self.path)))
        self.set_attribute(self.path, ACCESS_ACL, encode_acl(OTHER_ID, group_bits=0))
        self.assertIsNone(save_in_child(self.path))
        self.assertEqual(os.getxattr(self.path, ACCESS_ACL), encode_acl(OTHER_ID, group_bits=0))

    @requires_root
    def test_owner_is_not_locked_out(self):
        os.chown(self.path, OTHER_ID, USER_ID)
        self.set_attribute(self.path, ACCESS_ACL, encode_acl(USER_ID))
        self.assertIn(f"its owner {OTHER_ID} would lose access", str(save_in_child(self.path)))
        self.assertEqual(self.path.read_text(), "old")

    def test_read_only_file_is_not_replaced(self):
        self.path.chmod(0o444)
        self.assert_failed(save_in_child(self.path), "the file is read-only")
        self.assert_failed(save_in_child(self.path, prepare=lambda: None), "the file is read-only")

    @requires_root
    def test_unwritable_file_of_another_owner_is_not_replaced(self):
        self.path.chmod(0o644)
        self.assert_failed(save_in_child(self.path), "the file is read-only")

    def test_read_only_directory(self):
        self.path.chmod(0o666)
        self.directory.chmod(0o555)
        error = save_in_child(self.path)
        self.assert_failed(error, f"writable, but cannot be replaced atomically: .* {self.directory} is not")
        self.assertIsInstance(error, PermissionError)

    @requires_root
    def test_sticky_directory(self):
        self.path.chmod(0o666)
        self.directory.chmod(0o1777)
        self.assert_failed(save_in_child(self.path), "cannot be replaced atomically: .* sticky")

    def test_mount_point(self):
        with mock.patch.object(Path, "replace", side_effect=OSError(errno.EBUSY, "busy")):
            self.assert_failed(save_in_child(self.path, lambda: None), "atomically: it is a mount point")

    def test_failed_write_leaves_no_temporary_file(self):
        error = save_in_child(self.path, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)))
        self.assert_failed(error, os.strerror(errno.EFBIG))
        with mock.patch("os.fsync", side_effect=KeyboardInterrupt), self.assertRaises(KeyboardInterrupt):
            self.save()
        self.assertEqual(list(self.directory.iterdir()), [self.path])

    def test_file_is_flushed_before_rename_and_directory_after(self):
        calls = []

        def record_fsync(descriptor):
            calls.append((os.fstat(descriptor), self.path.read_text() == "old"))

        with mock.patch("os.fsync", record_fsync):
            self.save()
        self.assertEqual(
            [(status.st_ino, status.st_size, is_old) for status, is_old in calls],
            [
                (path.stat().st_ino, path.stat().st_size, path.is_file())
                for path in (self.path, self.directory)
            ],
        )

    def test_symbolic_links_are_followed(self):
        links = {"first": "second", "second": "model.json", "dangling": "new", "cycle": "cycle"}
        for name, target in links.items():
            (self.directory / name).symlink_to(target)
        for name, target in (("first", "model.json"), ("dangling", "new")):
            self.save(self.directory / name)
            self.assert_is_model((self.directory / target).read_text())
        with self.assertRaisesRegex(OSError, os.strerror(errno.ELOOP)):
            self.save(self.directory / "cycle")
        self.assertEqual({name: str((self.directory / name).readlink()) for name in links}, links)

    def test_fifo_is_written_into(self):
        fifo = self.directory / "fifo"
        os.mkfifo(fifo)
        with os.fdopen(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
            self.save(fifo)
            self.assert_is_model(reader.read())
        self.assertTrue(fifo.is_fifo())

    def test_device_is_written_into(self):
        controller, terminal = os.openpty()
        with os.fdopen(controller, "rb") as reader, os.fdopen(terminal, "wb"):
            self.save(os.ttyname(terminal))
            self.assert_is_model(reader.readline())

    def test_redirected_stdout_is_appended_to(self):
        def redirect_stdout():
            os.dup2(os.open(self.path, os.O_WRONLY | os.O_APPEND), 1)
            sys.stdout = os.fdopen(1, "w", closefd=False)
            print(" buffered")

        self.assertIsNone(save_in_child("/dev/stdout", redirect_stdout))
        first_line, second_line = self.path.read_text().splitlines()
        self.assertEqual(first_line, "old buffered")
        self.assert_is_model(second_line)

    def test_socket_descriptor_is_written_into(self):
        sender, receiver = socket.socketpair()
        with sender, receiver:
            self.save(f"/dev/fd/{sender.fileno()}")
            self.assert_is_model(receiver.recv(4096))

    def test_platform_without_posix_functions(self):
        with mock.patch.dict(vars(os)):
            for name in ("fchown", "fchmod", "listxattr", "getxattr", "setxattr", "removexattr", "geteuid"):
                delattr(os, name)
            self.save()
        self.assert_replaced()


unittest.main()
