#!/usr/bin/python3
"""Cut the lines of standard input with the segmenter and with jieba, and compare their words and their speed.

Times are medians of processor time, without loading. It fails if the two differ on a line, unless the HMM is
in use and the line has a character that its tables lack: there jieba's stand-in for log 0 decides.
"""

import argparse
import logging
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import jieba
from jieba.finalseg.prob_emit import P as EMISSIONS

SEPARATOR = "\x1f"
MODES: dict[str, Callable[[str], Iterable[str]]] = {
    "precise": jieba.cut,
    "dictionary": lambda line: jieba.cut(line, HMM=False),
    "full": lambda line: jieba.cut(line, cut_all=True),
    "hmm": jieba.finalseg.cut,
}


def cut_with_jieba(mode: str, lines: list[str]) -> tuple[list[str], float]:
    start = time.process_time()
    words = [list(MODES[mode](line)) for line in lines]
    seconds = time.process_time() - start
    return [SEPARATOR.join(filter(None, each)) for each in words], seconds


def cut_with_segmenter(command: list[str], mode: str, lines: list[str]) -> tuple[list[str], float]:
    done = subprocess.run(
        [*command, "--mode", mode, "--separator", SEPARATOR, "--time"],
        input="\n".join(lines) + "\n",
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout.split("\n")[:-1], float(done.stderr.split()[-2])


def has_unseen_character(line: str) -> bool:
    return any("\u4e00" <= c <= "\u9fd5" and all(c not in row for row in EMISSIONS.values()) for c in line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", help="a built segmenter (default: examples/run builds it)")
    parser.add_argument("--repeats", type=int, default=7, help="(default: %(default)s)")
    parser.add_argument(
        "--add", action="append", default=[], metavar="FILE", help="a user dictionary for both"
    )
    args = parser.parse_args()
    command = (
        [args.program] if args.program else [str(Path(__file__).resolve().parents[1] / "run"), "segmenter"]
    )
    lines = [line.decode("utf-8-sig") for line in sys.stdin.buffer.read().splitlines()]
    if not lines or args.repeats < 1:
        parser.error("it needs some text and at least one repeat")
    jieba.setLogLevel(logging.WARNING)
    jieba.initialize()
    for path in args.add:
        jieba.load_userdict(path)
        command += ["--add", path]

    unexplained = []
    print("| Mode | Lines that agree | jieba, ms | hmmkit, ms | Ratio |\n|---|---|---|---|---|")
    for mode in MODES:
        their_times, our_times = [], []
        for _ in range(args.repeats):
            theirs, seconds = cut_with_jieba(mode, lines)
            their_times.append(1000 * seconds)
            ours, seconds = cut_with_segmenter(command, mode, lines)
            our_times.append(1000 * seconds)
        different = [at for at, (a, b) in enumerate(zip(ours, theirs, strict=True)) if a != b]
        unexplained += [
            f"{mode}, line {at + 1}: {ours[at]}, but jieba has {theirs[at]}".replace(SEPARATOR, "/")
            for at in different
            if mode in ("dictionary", "full") or not has_unseen_character(lines[at])
        ]
        slow, fast = statistics.median(their_times), max(statistics.median(our_times), 0.001)
        agreeing = f"{len(lines) - len(different)} of {len(lines)}"
        print(f"| {mode} | {agreeing} | {slow:.0f} | {fast:.1f} | {slow / fast:.0f} |")
    if unexplained:
        sys.exit("\n".join(unexplained))


if __name__ == "__main__":
    main()
