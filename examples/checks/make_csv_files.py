"""Writes one series in many CSV formats: make_csv_files.py OUTPUT_DIRECTORY <NILE_CSV.

Every file has the flow of the input, in the columns date and flow. Those in forward/ have only data rows,
oldest first. Those in reversed/ are newest first, and those in annotated/ also have rows that are not data.
"""

import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

FLOWS = [int(line.split(",")[1]) for line in sys.stdin.readlines()[1:]]
DAYS = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=index) for index in range(len(FLOWS))]
ISO_DATES = [f"{day:%F}" for day in DAYS]


def format_days(pattern: str) -> list[str]:
    return [day.strftime(pattern) for day in DAYS]


def format_hours(pattern: str) -> list[str]:
    return [(DAYS[0] + timedelta(hours=index)).strftime(pattern) for index in range(len(FLOWS))]


def format_months(pattern: str, month_step: int = 1) -> list[str]:
    periods = [divmod(index * month_step, 12) for index in range(len(FLOWS))]
    return [
        datetime(1995 + year, month + 1, 1).strftime(pattern.replace("%q", str(month // 3 + 1)))
        for year, month in periods
    ]


def format_european(flow: int, group_separator: str) -> str:
    return f"{flow:_.1f}".replace(".", ",").replace("_", group_separator)


def make_lines(
    dates: Sequence[str] = ISO_DATES, format_flow: Callable[[int], str] = str, separator: str = ","
) -> list[str]:
    rows = [f"{date}{separator}{format_flow(flow)}" for date, flow in zip(dates, FLOWS, strict=True)]
    return [f"date{separator}flow", *rows]


DATE_FORMATS = {
    "iso": ISO_DATES,
    "us": format_days("%m/%d/%Y"),
    "european": format_days("%d.%m.%y"),
    "month_name": format_days('"%a, %B %d, %Y"'),
    "german": [date.replace("Mar", "März").replace("Jan", "Januar") for date in format_days("%d. %b %Y")],
    "no_year": format_days("%d-%b"),
    "compact": format_days("%Y%m%d"),
    "serial": [str(45292 + index) for index in range(len(FLOWS))],
    "iso_time": format_hours("%Y-%m-%dT%H:%M:%S.000Z"),
    "us_time": format_hours("%m/%d/%Y %I:%M %p"),
    "months": format_months("%Y-%m"),
    "short_months": format_months("%b-%y"),
    "quarters": format_months("Q%q %Y", 3),
    "years": format_months("%Y", 12),
}
HEADER, *ROWS = make_lines()
TOTAL = sum(FLOWS)
FILES = {
    "forward/clean": make_lines(),
    "forward/semicolons": make_lines(format_flow=lambda flow: format_european(flow, "."), separator=";"),
    "forward/tabs": make_lines(format_flow=lambda flow: format_european(flow, "\u202f"), separator="\t"),
    "forward/pipes": make_lines(format_flow=lambda flow: f"CHF {flow:,}".replace(",", "'"), separator="|"),
    "forward/sep_line": ["sep=:", *make_lines(separator=":")],
    "forward/quoted_thousands": make_lines(format_flow=lambda flow: f'"${flow:,.2f}"'),
    "forward/percent": make_lines(format_flow=lambda flow: f"{flow} %"),
    "forward/inch_mark": [HEADER + ",pipe", *(row + ',12" main' for row in ROWS)],
    "forward/padded": [" DATE , flow ", *(row.replace(",", ' , "') + '" ,' for row in ROWS)],
    "forward/titles": ["Flow", '# Station "Weir 4", daily', '"Nile" at Aswan', "", HEADER, *ROWS],
    "forward/units": [HEADER, ",m³/s", *ROWS],
    "forward/repeated_header": [HEADER, *ROWS[:50], "", HEADER, *ROWS[50:]],
    "annotated/total": [HEADER, *ROWS, f"Total:,{TOTAL}"],
    "annotated/second_cell": ["id," + HEADER, *(f"{n},{row}" for n, row in enumerate(ROWS)), ",Total,1"],
    "annotated/average_and_max": [HEADER, *ROWS, f"Average,{TOTAL / len(FLOWS)}", f"Max,{max(FLOWS)}"],
    "annotated/head": [HEADER, f"Yhteensä 2024,{TOTAL}", *reversed(ROWS)],
    "annotated/footer": [HEADER, *ROWS, f",{TOTAL}", "", "Source: gauge 4", "Exported,2024-05-01"],
    "annotated/row_numbers": [*make_lines([str(n) for n in range(len(FLOWS))]), "Keskiarvo,919"],
    **{f"reversed/{name}": [HEADER, *make_lines(dates)[:0:-1]] for name, dates in DATE_FORMATS.items()},
}

for name, lines in FILES.items():
    path = Path(sys.argv[1], f"{name}.csv")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
