"""The samples that `fit` learns from: which hypotheses there are, and which columns count."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wrtest_cli.arrays import Flags, Floats
from wrtest_cli.errors import InputError
from wrtest_cli.io.csv.options import ReadOptions
from wrtest_cli.io.csv.reader import Table, listed, open_table
from wrtest_cli.limits import MOST_HYPOTHESES
from wrtest_cli.model.model import Hypothesis, Schema
from wrtest_cli.tables.bookkeeping import DATE, bookkeeping_reason, leaked_labels, might_be_bookkeeping, text_reason
from wrtest_cli.tables.cells import fold, label_key, shown
from wrtest_cli.tables.labels import Collector, LeftOut

_BINARY = ("0", "1")


@dataclass(frozen=True)
class SampleOptions:
    label: str | None = None
    classes: Sequence[str] | None = None
    names: Sequence[str] | None = None
    columns: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    lags: int = 1


@dataclass(frozen=True)
class Dataset:
    hypotheses: list[Hypothesis]
    schema: Schema
    left_out: LeftOut


def hypothesis_labels(files: Sequence[str], label: str | None, classes: Sequence[str] | None) -> list[str]:
    if classes and not label:
        raise InputError("--classes needs --label, the column that holds them.")
    labels = list(classes or _BINARY) if label else _file_names(files)
    if len(labels) < 2:
        raise InputError("Two samples are needed: give two files, or --label COLUMN with --classes NULL,FAULT.")
    if len(labels) > MOST_HYPOTHESES:
        raise InputError(
            f"{len(labels)} hypotheses is past the limit of {MOST_HYPOTHESES}. Each file or class is one hypothesis: "
            "check for a stray glob or a wrong --label column."
        )
    if label and len(set(map(label_key, labels))) < len(labels):
        raise InputError("--classes names a class twice. Name each once, the null first.")
    return labels


def read_samples(files: Sequence[str], options: SampleOptions, reading: ReadOptions) -> Dataset:
    labels = hypothesis_labels(files, options.label, options.classes)
    names = list(options.names or labels)
    if len(set(names)) != len(labels) or len(names) != len(labels):
        raise InputError(f"--names needs {len(labels)} different names, one for each hypothesis.")
    collector = Collector(options.label, labels if options.label else None, options.lags)
    with ExitStack() as stack:
        tables = [stack.enter_context(open_table(file, reading)) for file in files]
        for table in tables:
            table.borrow_names([other.names for other in tables if other.layout and other.layout.has_header])
        columns, ignored = _candidates(tables, options)
        blank = np.ones(len(columns), bool)
        for number, table in enumerate(tables):
            remedy = "Check --columns." if options.columns else "Add it there, or leave it out with --ignore."
            found = table.require(columns, remedy)
            collector.read(table, found, number)
            assert table.layout is not None
            blank &= np.take(table.layout.blank, found)
    if options.label and not options.classes and set(collector.labels_seen) != set(_BINARY):
        raise InputError(_classes_needed(options.label, list(collector.labels_seen.values())))
    if not options.columns:
        ignored |= _not_measurements(columns, collector.by_file(), blank, tables)
    used = np.array([name not in ignored for name in columns])
    columns = _some([name for name in columns if name not in ignored], ignored, files)
    samples = collector.samples(used, labels, reading.skip_bad_rows)
    if not options.columns:
        _refuse_leaks(columns, [rows[:, : len(columns)] for rows, _ in samples])
    hypotheses = [Hypothesis(name, label, *sample) for name, label, sample in zip(names, labels, samples, strict=True)]
    return Dataset(hypotheses, Schema(columns, ignored, tables[0].names, list(files), options.lags), collector.left_out)


def _file_names(files: Sequence[str]) -> list[str]:
    """Stems, with as many folders as it takes to tell them apart."""
    paths = [Path("stdin" if file == "-" else file.removesuffix(".gz")).absolute() for file in files]
    names = [path.stem for path in paths]
    for depth in range(2, max(len(path.parts) for path in paths)):
        names = [
            "/".join([*path.parts[-depth:-1], path.stem]) if _clashes(name, path, names, paths) else name
            for name, path in zip(names, paths, strict=True)
        ]
    return [f"{name} ({number + 1})" if names.count(name) > 1 else name for number, name in enumerate(names)]


def _clashes(name: str, path: Path, names: list[str], paths: list[Path]) -> bool:
    return any(other == name and elsewhere.parent != path.parent for other, elsewhere in zip(names, paths, strict=True))


def _candidates(tables: Sequence[Table], options: SampleOptions) -> tuple[list[str], dict[str, str]]:
    """The columns worth reading as numbers, and the reasons that names and first rows give against the others."""
    known = {fold(name) for table in tables for name in table.names}
    if unknown := [name for name in options.ignore if fold(name) not in known]:
        raise InputError(f"--ignore names {listed(unknown)}, but the columns are {listed(tables[0].names)}.")
    chosen = [tables[0].names[number] for number in tables[0].require(options.columns or [], "Check --columns.")]
    if len(set(chosen)) < len(chosen) or (options.label and fold(options.label) in map(fold, chosen)):
        raise InputError("--columns names a column twice, or names the label. Name each measurement once.")
    named = _reasons_by_name(tables, options)
    reasons: dict[str, str | None] = {}
    spelling: dict[str, str] = {}
    for table in tables:
        assert table.layout is not None
        for number, (name, text) in enumerate(zip(table.names, table.layout.texts, strict=True)):
            name = name if name in reasons else spelling.get(fold(name), name)
            reason = "row names" if number == 0 and table.layout.row_names else text and text_reason(text)
            # Numbers in any file make it a numeric column, unless another shows that they are a spreadsheet's dates.
            reasons[name] = DATE if DATE in (reasons.get(name), reason) else reasons.get(name, reason) and reason
        spelling = {fold(name): name for name in reasons}
    wanted = set(chosen)
    for name in reasons:
        reasons[name] = named.get(name) or (
            (None if name in wanted else "not in --columns") if chosen else reasons[name]
        )
    ignored = {name: reason for name, reason in reasons.items() if reason}
    return _some([name for name in chosen or reasons if name not in ignored], ignored, [tables[0].name]), ignored


def _reasons_by_name(tables: Sequence[Table], options: SampleOptions) -> dict[str, str]:
    """A name typed exactly as a column has it means that column alone."""
    names = {name for table in tables for name in table.names}
    typed = dict.fromkeys(options.ignore, "named in --ignore") | ({options.label: "the label"} if options.label else {})
    loose = {fold(name): reason for name, reason in typed.items() if name not in names}
    return {name: reason for name in names if (reason := typed.get(name) or loose.get(fold(name)))}


def _some(columns: list[str], ignored: dict[str, str], files: Sequence[str]) -> list[str]:
    if not columns:
        reasons = "; ".join(f"{shown(name)}: {reason}" for name, reason in list(ignored.items())[:8])
        raise InputError(f"{files[0]} has no column of measurements ({reasons}). Check --delimiter, or use --columns.")
    return columns


def _not_measurements(
    columns: list[str], by_file: list[Floats], blank: Flags, tables: Sequence[Table]
) -> dict[str, str]:
    """A column whose every value is unreadable is not empty: it stays, and its first cell is reported."""
    unread = np.all([np.isnan(rows).all(axis=0) for rows in by_file], axis=0)
    empty = unread & blank
    unnamed = {name for table in tables for number, name in enumerate(table.names) if name == f"c{number + 1}"}
    reasons = dict.fromkeys(np.array(columns)[empty].tolist(), "empty") if not empty.all() else {}
    suspects = {}
    with np.errstate(over="ignore", invalid="ignore"):
        for number in np.flatnonzero(might_be_bookkeeping(columns, by_file) & ~unread):
            values = [rows[:, number][~np.isnan(rows[:, number])] for rows in by_file]
            if reason := bookkeeping_reason("" if columns[number] in unnamed else columns[number], values):
                suspects[columns[number]] = reason
    # If every column looks like a counter, they are the measurements, sorted.
    return reasons | suspects if len(reasons) + len(suspects) < len(columns) else reasons


def _refuse_leaks(columns: list[str], samples: list[Floats]) -> None:
    if leaked := np.array(columns)[leaked_labels(samples)].tolist():
        raise InputError(
            f"Column {listed(leaked)} is constant within each sample and differs between them, so it looks like a "
            "leaked label, and would make every figure too good. Leave it out with --ignore or, if it is a real "
            "measurement, name the columns to use with --columns."
        )


def _classes_needed(label: str, seen: list[str]) -> str:
    if len(seen) > MOST_HYPOTHESES:
        return (
            f"Column {shown(label)} holds more than {MOST_HYPOTHESES} different labels ({listed(seen, 4)}). "
            "Check that --label names the right column, and choose among them with --classes."
        )
    return (
        f"Say which labels to use with --classes, the null (normal) first. Column {shown(label)} holds {listed(seen)}."
    )
