"""Convert models between hmmlearn and hmmkit's files.

import hmmlearn_json
hmmlearn_json.save(model, "model.json")   # any model of hmmlearn.hmm or hmmlearn.vhmm
model = hmmlearn_json.load("model.json")
"""

import copy
import ctypes
import errno
import inspect
import json
import os
import stat
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from hmmlearn.hmm import GMMHMM, CategoricalHMM, GaussianHMM, MultinomialHMM, PoissonHMM
from hmmlearn.vhmm import VariationalCategoricalHMM, VariationalGaussianHMM
from numpy.typing import NDArray
from scipy.linalg import LinAlgError, cholesky  # type: ignore[import-untyped]

Fields = dict[str, Any]
Array = NDArray[Any]

# For each covariance_type of hmmlearn: hmmkit's covariance_type, and the key of the values.
COVARIANCES = {
    "full": ("full", "covariances"),
    "diag": ("diagonal", "variances"),
    "spherical": ("spherical", "variances"),
    "tied": ("tied", "covariance"),
}
CATEGORICAL_CLASSES = (CategoricalHMM, VariationalCategoricalHMM)
GAUSSIAN_CLASSES = (GaussianHMM, VariationalGaussianHMM)
MODEL_CLASSES = (*CATEGORICAL_CLASSES, *GAUSSIAN_CLASSES, GMMHMM, MultinomialHMM, PoissonHMM)
# The rounding error of a log-density is about epsilon over the least eigenvalue of the correlation matrix.
MIN_CORRELATION_EIGENVALUE = 1e-10
ACL_ATTRIBUTE = "system.posix_acl_access"
NOT_REPLACEABLE = "the file is writable, but cannot be replaced atomically"


def check_class(model: Any) -> None:
    """Raise TypeError unless `model` computes its scores as one of MODEL_CLASSES does."""
    base = next((base for base in MODEL_CLASSES if isinstance(model, base)), None)
    if base is None:
        raise TypeError(f"{type(model).__name__} is not a model class of hmmlearn.hmm or hmmlearn.vhmm")
    for name in dir(base):
        if name == "score" or name.startswith(("_score", "_compute_likelihood", "_compute_log_")):
            method = getattr(model, name)
            if inspect.unwrap(getattr(method, "__func__", method)) is not inspect.unwrap(getattr(base, name)):
                raise TypeError(f"{type(model).__name__} overrides {base.__name__}.{name}, used in scoring")


def get_array(model: Any, name: str, shape: tuple[int, ...], minimum: float = -np.inf) -> Array:
    """Return a validated attribute as float32 or float64. In `shape`, -1 matches any positive size."""
    if not hasattr(model, name):
        raise ValueError(f"the model is not fitted: it has no {name}")
    values = np.array(getattr(model, name), ndmin=len(shape))
    values = values if values.dtype == np.float32 else values.astype(float)
    expected = tuple(max(n, 1) if size < 0 else size for size, n in zip(shape, values.shape, strict=False))
    if values.shape != expected:
        raise ValueError(f"{name} has shape {values.shape}, expected {expected}")
    for index in np.argwhere(~np.isfinite(values) | (values < minimum))[:1].tolist():
        value = values[tuple(index)]
        rule = f"at least {minimum}" if np.isfinite(value) else "finite"
        raise ValueError(f"{name}{index} is {value}, but must be {rule}")
    return values


def get_distributions(model: Any, name: str, shape: tuple[int, ...], tolerance: float = 1e-12) -> Array:
    """Return rows that sum to 1 within rounding. hmmkit would normalize other rows, and hmmlearn does not."""
    values = get_array(model, name, shape, minimum=0)
    tolerance = max(tolerance, 10 * float(np.finfo(values.dtype).eps))
    for row, total in enumerate(np.atleast_2d(values).sum(axis=1, dtype=float)):
        if abs(total - 1) > tolerance:
            hint = "divide it by its sum" if total else "fit had no counts for that state, so assign the row"
            raise ValueError(f"row {row} of {name} sums to {total}, not 1: {hint}")
    return values


def convert_covariance(matrix: Array, name: str) -> Array:
    """Return the symmetric positive definite matrix with which hmmlearn scores in place of `matrix`."""
    try:
        factor = cholesky(matrix, lower=True)
    except LinAlgError:
        matrix = matrix + 1e-7 * np.eye(len(matrix))  # a constant of hmmlearn.stats, not model.min_covar
        try:
            factor = cholesky(matrix, lower=True)
        except LinAlgError:
            raise ValueError(f"{name} is not positive definite, even with 1e-7 on its diagonal") from None
    if matrix.dtype == np.float32:  # include the rounding error of the float32 factorization
        matrix = factor.astype(float) @ factor.astype(float).T
    matrix = np.tril(matrix) + np.tril(matrix, -1).T  # hmmlearn reads only the lower triangle
    deviations = np.sqrt(matrix.diagonal())
    eigenvalue = np.linalg.eigvalsh(matrix / deviations / deviations[:, None])[0]
    if not eigenvalue >= MIN_CORRELATION_EIGENVALUE:
        raise ValueError(
            f"{name} is nearly singular: its correlation matrix has the eigenvalue {eigenvalue:.3g}, below "
            f"{MIN_CORRELATION_EIGENVALUE}, so its scores depend on rounding; remove linearly dependent "
            "features or increase its diagonal"
        )
    return matrix


def encode_gaussian(covariance_type: str, means: Array, covars: Array, name: str) -> Fields:
    if covariance_type == "full":
        covars = np.array([convert_covariance(matrix, f"{name}[{i}]") for i, matrix in enumerate(covars)])
    elif covariance_type == "tied":
        covars = convert_covariance(covars, name)
    else:
        covars = np.maximum(covars.astype(float), sys.float_info.min)  # the floor of hmmlearn.stats
    if covariance_type == "spherical" and covars.ndim == 2:  # hmmlearn scores these as diagonal
        is_spherical = (covars == covars[:, :1]).all()
        covariance_type, covars = ("spherical", covars[:, 0]) if is_spherical else ("diag", covars)
    type_name, key = COVARIANCES[covariance_type]
    return {"type": "gaussian", "covariance_type": type_name, "means": means, key: covars}


def get_covars(model: Any, name: str, means_shape: tuple[int, ...]) -> Array:
    *outer, count, size = means_shape
    shapes = {"full": (count, size, size), "diag": (count, size), "spherical": (count,), "tied": (size, size)}
    if model.covariance_type not in shapes:
        raise ValueError(f"covariance_type is {model.covariance_type!r}, not one of {list(shapes)}")
    shape = shapes[model.covariance_type]
    stored_shape = np.shape(getattr(model, name, ()))
    if model.covariance_type == "spherical" and stored_shape in (shapes["diag"], (count, 1)) and not outer:
        shape = stored_shape
    return get_array(model, name, (*outer, *shape))


def encode_emission(model: Any) -> Fields:
    shape = (model.n_components, -1)
    if isinstance(model, CATEGORICAL_CLASSES):
        return {"type": "discrete", "probabilities": get_distributions(model, "emissionprob_", shape)}
    if isinstance(model, PoissonHMM):
        return {"type": "poisson", "rates": get_array(model, "lambdas_", shape, minimum=0)}
    if isinstance(model, MultinomialHMM):
        # Beyond 10 epsilon, SciPy replaces the last probability of a row.
        probabilities = get_distributions(model, "emissionprob_", shape, tolerance=0)
        totals = np.array(model.n_trials, dtype=float)  # fit stores one per sample; scores do not use them
        if totals.size == 0 or not np.all((totals >= 0) & (totals < 2**31) & (totals == totals.round())):
            raise ValueError(f"n_trials is {model.n_trials}, but must hold integers from 0 to 2**31 - 1")
        return {"type": "multinomial", "probabilities": probabilities, "trials": round(totals.mean())}
    if isinstance(model, GAUSSIAN_CLASSES):  # the property covars_ expands _covars_ to full matrices
        means = get_array(model, "means_", shape)
        covars = get_covars(model, "_covars_", means.shape)
        return encode_gaussian(model.covariance_type, means, covars, "covars_")
    weights = get_distributions(model, "weights_", (model.n_components, model.n_mix))
    means = get_array(model, "means_", (*weights.shape, -1))
    covars = get_covars(model, "covars_", means.shape)
    components = [
        encode_gaussian(model.covariance_type, means[i], covars[i], f"covars_[{i}]")
        for i in range(len(means))
    ]
    return {"type": "mixture", "weights": weights, "components": components}


def check_ownership_change(old: os.stat_result, new: os.stat_result, acl: bytes) -> None:
    """Raise PermissionError if a change of owner or group would change the permissions of either."""
    named_user, owning_group, named_group = 2, 4, 8  # the tags of ACL entries
    mask, other_bits = old.st_mode >> 3 & 7, old.st_mode & 7
    lost_owner_bits = old.st_mode >> 6 & 6 & ~other_bits
    for tag, bits, identifier in struct.iter_unpack("<HHI", acl[4:]) if acl else [(owning_group, 7, 0)]:
        if tag == owning_group and new.st_gid != old.st_gid and bits & mask != other_bits:
            raise PermissionError(
                errno.EPERM, f"{NOT_REPLACEABLE}: this user is not in its group {old.st_gid}"
            )
        if tag in (owning_group, named_group) or (tag, identifier) == (named_user, old.st_uid):
            lost_owner_bits &= ~(bits & mask)
    if new.st_uid != old.st_uid and lost_owner_bits:
        raise PermissionError(errno.EPERM, f"{NOT_REPLACEABLE}: its owner {old.st_uid} would lose access")


def copy_metadata(source: Path, status: os.stat_result, descriptor: int) -> None:
    """Copy the owner, group, extended attributes and mode of `source`, where the platform has them."""
    if hasattr(os, "fchown"):
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):  # needs membership of the group, or root
                os.fchown(descriptor, owner, group)
    created = os.fstat(descriptor)
    has_same_ids = (created.st_uid, created.st_gid) == (status.st_uid, status.st_gid)
    mode = status.st_mode & (0o7777 if has_same_ids else 0o777)
    names = list_attributes(source)
    acl = os.getxattr(source, ACL_ATTRIBUTE) if ACL_ATTRIBUTE in names else b""
    check_ownership_change(status, created, acl)
    if ACL_ATTRIBUTE in list_attributes(descriptor):  # inherited from the directory's default ACL
        os.removexattr(descriptor, ACL_ATTRIBUTE)
    for name in set(names) - {ACL_ATTRIBUTE, "security.ima", "security.evm"}:  # the last two are checksums
        with suppress(PermissionError):
            os.setxattr(descriptor, name, os.getxattr(source, name))
    if acl:
        os.setxattr(descriptor, ACL_ATTRIBUTE, acl)
    if hasattr(os, "fchmod") and stat.S_IMODE(os.fstat(descriptor).st_mode) != mode:
        os.fchmod(descriptor, mode)


def copy_windows_acl(source: Path, target: Path) -> None:
    """Copy the discretionary access list on Windows, if the file system has one. Do nothing elsewhere."""
    if sys.platform == "win32":
        library = ctypes.WinDLL("advapi32", use_last_error=True)
        dacl_flag, size = 4, ctypes.c_ulong()  # DACL_SECURITY_INFORMATION
        expected, actual = (ctypes.create_string_buffer(1 << 17) for _ in range(2))  # an ACL has under 64 KiB
        for path, buffer in ((source, expected), (target, actual)):
            library.GetFileSecurityW(str(path), dacl_flag, buffer, len(buffer), ctypes.byref(size))
        if expected.raw != actual.raw and not library.SetFileSecurityW(str(target), dacl_flag, expected):
            raise ctypes.WinError(ctypes.get_last_error())


def list_attributes(file: Path | int) -> list[str]:
    try:
        return os.listxattr(file) if hasattr(os, "listxattr") else []
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return []


def replace_file(target: Path, status: os.stat_result | None, data: bytes) -> None:
    """Atomically create or replace the regular file `target`. `status` is None if it does not exist."""
    is_writable = os.access(target, os.W_OK, effective_ids=os.access in os.supports_effective_ids)
    if status and not (is_writable and status.st_mode & 0o222):
        raise PermissionError(errno.EACCES, "the file is read-only")
    directory = target.absolute().parent
    temporary = target.with_name(f".hmmkit-{os.urandom(8).hex()}.tmp")
    mode = 0o600 if status else 0o666
    causes = dict.fromkeys(
        (errno.EACCES, errno.EPERM, errno.EROFS), f"the directory {directory} is not writable"
    )
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            causes = {}
            if status:
                copy_windows_acl(target, temporary)
            file.write(data)
            file.flush()
            if status:
                copy_metadata(target, status, file.fileno())
            os.fsync(file.fileno())
        causes = {errno.EBUSY: "it is a mount point"}
        if os.name == "nt":
            causes[errno.EACCES] = "another process has it open, or deleting it is not permitted"
        if target.parent.stat().st_mode & stat.S_ISVTX:
            causes[errno.EPERM] = f"it has another owner, and the directory {directory} is sticky"
        temporary.replace(target)
    except BaseException as error:
        with suppress(OSError):
            temporary.unlink()
        if status and isinstance(error, OSError) and error.errno in causes:
            raise OSError(error.errno, f"{NOT_REPLACEABLE}: {causes[error.errno]}") from error
        raise
    with suppress(OSError):  # Windows and some file systems cannot flush a directory
        descriptor = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_file(path: Path, data: bytes) -> None:
    """Write into a descriptor, FIFO or device, or replace the regular file that `path` resolves to."""
    try:
        status = path.stat()  # raises for a cycle of symbolic links
    except FileNotFoundError:
        status = None
    target = path
    while not (is_descriptor := target.parent.resolve() == Path("/dev/fd").resolve()) and target.is_symlink():
        target = target.parent / target.readlink()
    if status and is_descriptor:  # reopening /dev/stdout would truncate a redirected file
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        with open(int(target.name), "wb", closefd=False) as file:
            file.write(data)
    elif status and not stat.S_ISREG(status.st_mode):
        path.write_bytes(data)
    else:
        replace_file(target, status, data)


def save(model: Any, path: str | Path) -> None:
    """Write a file that hmmkit::load reads as a model with the same scores.

    Raises TypeError or ValueError if there is no such file, and OSError if writing fails. An existing
    regular file is then unchanged.
    """
    check_class(model)
    fields = {
        "initial": get_distributions(model, "startprob_", (model.n_components,)),
        "transition": get_distributions(model, "transmat_", (model.n_components,) * 2),
        "emission": encode_emission(model),
    }
    copy.copy(model)._check()  # the validation in score, which assigns attributes
    document = {"format": "hmmkit", "version": 1, "model": fields}
    text = json.dumps(document, allow_nan=False, default=lambda array: array.tolist())
    try:
        write_file(Path(path), f"{text}\n".encode())
    except OSError as error:
        raise OSError(error.errno, f"cannot save {path}: {error.strerror}") from error


def normalize_rows(values: Any) -> Array:
    """Divide each row by its sum, as hmmkit::load does, unless the sum is 1 within rounding."""
    rows = np.array(values, dtype=float)
    sums = rows.sum(axis=-1, keepdims=True)
    errors = abs(sums - 1)
    if not np.all(errors <= 1e-5):
        raise ValueError(f"a row of probabilities sums to {sums.flat[errors.argmax()]}, not 1")
    return np.where(errors > 10 * sys.float_info.epsilon, rows / sums, rows)


def decode_probabilities(fields: Fields, key: str) -> Array:
    values = np.array(fields.get(key, 0), dtype=float)
    if key in fields and f"log_{key}" not in fields:
        return values
    logs = np.array(fields[f"log_{key}"], dtype=float)
    if key not in fields:
        values = np.exp(logs)
    if np.any((values == 0) & np.isfinite(logs)):
        raise ValueError(f"log_{key} holds a probability too small for hmmlearn")
    return values


def decode_transition(fields: Fields, state_count: int) -> Array:
    transition = fields.get("transition")
    if not isinstance(transition, dict):
        return decode_probabilities(fields, "transition")
    if transition["type"] != "sparse":
        raise ValueError(f"hmmlearn has no {transition['type']} transitions")
    matrix = np.zeros((state_count, state_count))
    matrix[transition["from"], transition["to"]] = decode_probabilities(transition, "probabilities")
    return matrix


def decode_gaussian(fields: Fields) -> tuple[str, Any, Any]:
    """Return hmmlearn's covariance_type, means_ and covars_."""
    for covariance_type, (type_name, key) in COVARIANCES.items():
        if fields["type"] == "gaussian" and fields["covariance_type"] == type_name:
            return covariance_type, fields["means"], fields[key]
    raise ValueError(f"hmmlearn has no model with {fields['type']} emissions or mixture components")


def create_model(emission: Fields, state_count: int) -> Any:
    """Return a model with this emission. init_params is empty, so fit starts from the loaded parameters."""
    if "log_scores" in emission:
        raise ValueError("hmmlearn has no unnormalised emissions")
    if emission["type"] in ("discrete", "multinomial"):
        if emission["type"] == "discrete":
            model = CategoricalHMM(state_count, init_params="")
        else:
            model = MultinomialHMM(state_count, n_trials=emission["trials"], init_params="")
        model.emissionprob_ = table = normalize_rows(decode_probabilities(emission, "probabilities"))
    elif emission["type"] == "poisson":
        model = PoissonHMM(state_count, init_params="")
        model.lambdas_ = table = np.array(emission["rates"], dtype=float)
    else:
        if emission["type"] == "mixture":
            types, means, covars = zip(*map(decode_gaussian, emission["components"]), strict=True)
            if len(set(types)) > 1:
                raise ValueError("hmmlearn needs one covariance type for all states")
            model = GMMHMM(state_count, n_mix=len(means[0]), covariance_type=types[0], init_params="")
            model.weights_ = normalize_rows(emission["weights"])
        else:
            covariance_type, means, covars = decode_gaussian(emission)
            model = GaussianHMM(state_count, covariance_type=covariance_type, init_params="")
        model.means_ = table = np.array(means, dtype=float)
        model.covars_ = np.array(covars, dtype=float)
    model.n_features = table.shape[-1]
    return model


def load(path: str | Path) -> Any:
    """Read a file of hmmkit::save. Raises ValueError for a model that hmmlearn cannot represent."""
    document = json.loads(Path(path).read_bytes())
    if not isinstance(document, dict) or (document.get("format"), document.get("version")) != ("hmmkit", 1):
        raise ValueError(f"{path} is not an hmmkit file of version 1")
    fields = document["model"]
    if "final" in fields or "log_final" in fields:
        raise ValueError("hmmlearn has no final weights")
    initial = decode_probabilities(fields, "initial")
    model = create_model(fields["emission"], len(initial))
    model.startprob_ = normalize_rows(initial)
    model.transmat_ = normalize_rows(decode_transition(fields, len(initial)))
    return model
