"""Checks the rules of docs/architecture.md on the layout of include/hmmkit. Usage: layout.py DIRECTORY"""

import graphlib
import re
import sys
from pathlib import Path

# From the bottom up. A header belongs to the layer with the longest prefix of its path, and may include
# its own layer and those before it.
LAYERS = [
    ["core/", "detail/core/", "detail/platform/", "detail/simd/"],
    ["detail/math/", "emission/", "detail/emission/"],
    ["detail/kernel/"],
    ["transition/", "detail/transition/", "model.hpp"],
    ["detail/binding/"],
    ["forward_backward.hpp", "viterbi.hpp", "inference/", "detail/inference/"],
    ["streaming/", "detail/streaming/"],
    ["baum_welch.hpp", "training/", "detail/training/"],
    ["analysis/", "detail/analysis/"],
    ["io/", "detail/serialization/"],
    ["hmmkit.hpp", "json.hpp", "mpi.hpp", "detail/mpi/"],
]
INCLUDE = re.compile(r"^#include <hmmkit/(.*)>", re.MULTILINE)
VECTOR_CODE = re.compile(
    r"Eigen::internal::p|PacketBlock|\bvector_size\(|__builtin_(shuffle|convertvector)|\b__m\d{3}"
)


def get_layer(header):
    return max(
        (len(prefix), i) for i, layer in enumerate(LAYERS) for prefix in layer if header.startswith(prefix)
    )[1]


def find_violations(headers):
    for header, text in headers.items():
        for included in INCLUDE.findall(text):
            if get_layer(included) > get_layer(header):
                yield f"{header} includes {included}, which is in a higher layer"
        if not header.startswith("detail/") and re.search(
            r"^namespace (hmmkit::)?detail", text, re.MULTILINE
        ):
            yield f"{header} is public, but defines names in namespace detail"
        if not header.startswith("detail/simd/") and (match := VECTOR_CODE.search(text)):
            yield f"{header} uses {match[0]}, which belongs in detail/simd/"


def main():
    directory = Path(sys.argv[1])
    headers = {
        path.relative_to(directory).as_posix(): path.read_text("utf-8") for path in directory.rglob("*.hpp")
    }
    assert "model.hpp" in headers, f"{directory} is not include/hmmkit"
    # Raises an error that names the headers of a cycle.
    graphlib.TopologicalSorter({header: INCLUDE.findall(text) for header, text in headers.items()}).prepare()
    sys.exit("\n".join(sorted(find_violations(headers))) or None)


if __name__ == "__main__":
    main()
