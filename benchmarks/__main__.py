"""Rerun the benchmarks, and write their tables into docs/benchmarks.md.

python -m benchmarks MATERIAL [NAME ...]
"""

import argparse
import importlib
import os
import re
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
_TABLE = re.compile(r"(<!-- (\w+\.\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _cell(value):
    if isinstance(value, str):
        return value
    if abs(value) >= 100 or isinstance(value, int):
        return f"{value:,.0f}"
    return f"{value:.{3 if abs(value) < 1 else 2 if abs(value) < 10 else 1}f}" if value else "0"


def markdown(table):
    table = table.reset_index()
    rule = ["---:" if dtype.kind in "fi" else "---" for dtype in table.dtypes]
    lines = [table.columns, rule, *(map(_cell, row) for row in table.itertuples(index=False))]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("material", type=Path, help="the folder of data and peers that docs/benchmarks.md describes")
    parser.add_argument("names", nargs="*", help="such as speed or accuracy.lopsided; default: all")
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    material = arguments.material.resolve()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command sets it, before numpy loads
    sys.path += [str(material / "design"), str(material / "reference")]
    for name in [match[2] for match in _TABLE.finditer(PAGE.read_text())]:
        module, function = name.split(".")
        if not arguments.names or {name, module}.intersection(arguments.names):
            measure = getattr(importlib.import_module(f"benchmarks.{module}"), function)
            table = markdown(measure(material / "data", arguments.seed))
            print(f"{name}\n{table}", flush=True)
            PAGE.write_text(with_table(PAGE.read_text(), name, table))


def with_table(page, name, table):
    return _TABLE.sub(lambda match: match[1] + table + match[3] if match[2] == name else match[0], page)


if __name__ == "__main__":
    main()
