"""Joins C++ sources into a few units for clang-tidy, which would otherwise analyse the kernel once a file.

Usage: tidy_units.py BUILD_FOLDER SOURCE...

Writes the units and their compile commands into BUILD_FOLDER/units, and prints the units, the largest first.
"""

import json
import re
import shlex
import sys
from pathlib import Path

# A source joins the unit of the first pattern that it matches. If two files clash, move one to another.
UNITS = {
    "bench/peers/": "peers",
    "tests/support/(reference|typed_model_)|tests/conformance/": "types",
    # The sources of test_families.
    r"tests/emission/test_families_(double|edge_cases|float)\.cpp": "types",
    r"tests/emission/test_(bernoulli|concepts_manual|log_normal|mixture|precomputed|product)\.cpp": "types",
    r"tests/detail/emission/test_(negative_binomial_shape|parameter)\.cpp": "types",
    "tests/(support/|.*/test_)": "tests",
    "": "programs",
}
ENTRY_POINT = re.compile(r"^int main\(|^BENCHMARK_MAIN|LLVMFuzzerTestOneInput", re.MULTILINE)
PREPROCESSOR = re.compile(r"^#(?:include|define|undef|if|elif|else|endif)(?:.*\\\n)*.*", re.MULTILINE)
LOCAL_INCLUDE = re.compile(r'#include "(.*?)"')


def inclusion(source: Path, number: int) -> str:
    """A program gets a namespace for its `main` and helpers. Its headers come first, to stay outside it."""
    text = source.read_text(encoding="utf-8")
    line = f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n'
    if not ENTRY_POINT.search(text):
        return line

    def located(include: re.Match[str]) -> str:
        beside = source.parent / include[1]
        return f'#include "{beside}"' if beside.exists() else include[0]

    headers = LOCAL_INCLUDE.sub(located, "\n".join(PREPROCESSOR.findall(text)))
    return (
        f"// NOLINTBEGIN\n{headers}\n// NOLINTEND\n"
        '#pragma clang diagnostic push\n#pragma clang diagnostic ignored "-Wreturn-type"\n'
        '#pragma clang diagnostic ignored "-Wunused-function"\n'
        f"#define LLVMFuzzerTestOneInput fuzz_{number}\nnamespace program_{number} {{\n{line}}}\n"
        "#undef LLVMFuzzerTestOneInput\n#pragma clang diagnostic pop\n"
    )


def all_flags(commands: list[dict[str, str]]) -> list[str]:
    """The folders, macros and warnings of every program. A macro keeps its first value."""
    flags: dict[str, str] = {}
    for command in commands:
        for flag in shlex.split(command["command"].replace(" -isystem ", " -isystem")):
            if flag.startswith(("-I", "-isystem", "-D", "-std=", "-fopenmp")) or re.match("-W(?!no-)", flag):
                flags.setdefault(flag.split("=")[0], flag)
    return list(flags.values())


def main() -> None:
    build, *sources = map(Path, sys.argv[1:])
    folder = build.resolve() / "units"
    folder.mkdir(exist_ok=True)
    commands = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    flags = all_flags(commands)

    units: dict[Path, list[str]] = {}
    for number, source in enumerate(sources):
        name = next(name for pattern, name in UNITS.items() if re.match(pattern, source.as_posix()))
        units.setdefault(folder / f"{name}.cpp", []).append(inclusion(source.resolve(), number))
    for unit, parts in units.items():
        unit.write_text("".join(parts), encoding="utf-8")
    entries = [
        {"directory": str(folder), "file": str(unit), "arguments": ["clang++", *flags, str(unit)]}
        for unit in units
    ]
    (folder / "compile_commands.json").write_text(json.dumps(entries), encoding="utf-8")
    print(*sorted(units, key=lambda unit: -len(units[unit])), sep="\n")


if __name__ == "__main__":
    main()
