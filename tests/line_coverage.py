"""Sums gcov's JSON reports, one a line on standard input, over the files in a folder.

A line counts as reached if any instantiation ran it. Templates that nothing instantiates are unknown to gcov.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

folder = Path(sys.argv[1]).resolve()
reached = defaultdict(dict)
for report in map(json.loads, sys.stdin):
    for file in report["files"]:
        path = Path(report["current_working_directory"], file["file"]).resolve()
        if not path.is_relative_to(folder):
            continue
        lines = reached[path.relative_to(folder)]
        for line in file["lines"]:
            lines[line["line_number"]] = lines.get(line["line_number"], False) or line["count"] > 0

for path, lines in sorted(reached.items()):
    if missed := sorted(number for number, ran in lines.items() if not ran):
        print(f"{path}:", *missed)
total = sum(map(len, reached.values()))
ran = sum(sum(lines.values()) for lines in reached.values())
print(f"{ran} of {total} lines reached: {100 * ran / total:.1f}%")
