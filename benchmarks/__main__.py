"""Rerun the benchmarks, and write their tables into docs/benchmarks.md.

python -m benchmarks [NAME ...] [--material FOLDER]
"""

import argparse
import importlib
import inspect
import os
import re
import warnings
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
_TABLE = re.compile(r"(<!-- (\w+\.\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _cell(value):
    if isinstance(value, str):
        return value
    if value != value:
        return ""
    if abs(value) >= 100 or isinstance(value, int):
        return f"{value:,.0f}"
    return f"{value:.{3 if abs(value) < 1 else 2 if abs(value) < 10 else 1}f}" if value else "0"


def markdown(table):
    table = table.reset_index()
    rule = ["---:" if dtype.kind in "fi" else "---" for dtype in table.dtypes]
    lines = [table.columns, rule, *(map(_cell, row) for row in table.itertuples(index=False))]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def with_table(page, name, table):
    return _TABLE.sub(lambda match: match[1] + table + match[3] if match[2] == name else match[0], page)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="such as speed or tables.errors; default: all")
    parser.add_argument("--material", type=Path, help="the folder of recordings that docs/benchmarks.md describes")
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command sets it, before numpy loads
    warnings.simplefilter("ignore")  # the peers', about tiny samples
    for name in [match[2] for match in _TABLE.finditer(PAGE.read_text())]:
        module, function = name.split(".")
        if arguments.names and not {name, module}.intersection(arguments.names):
            continue
        measure = getattr(importlib.import_module(f"benchmarks.{module}"), function)
        if "data" not in inspect.signature(measure).parameters:
            table = markdown(measure(arguments.seed))
        elif arguments.material:
            table = markdown(measure(arguments.seed, arguments.material.resolve() / "data"))
        else:
            print(f"{name}: needs --material; its table stays as it is\n", flush=True)
            continue
        print(f"{name}\n{table}", flush=True)
        PAGE.write_text(with_table(PAGE.read_text(), name, table))


if __name__ == "__main__":
    main()
