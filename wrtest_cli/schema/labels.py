"""Which hypothesis each row belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wrtest_cli.arrays import Ints, Texts
from wrtest_cli.errors import InputError
from wrtest_cli.limits import MOST_HYPOTHESES
from wrtest_cli.schema.cells import flag_key, is_gap, label_key
from wrtest_cli.schema.distinct import by_distinct
from wrtest_cli.text import listed, shown

OTHER = -1  # the owner of a row whose label belongs to no hypothesis
UNLABELLED = -2
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


@dataclass(frozen=True)
class Classes:
    """The labels of each hypothesis. `a+b` joins two, unless the column holds that very label."""

    labels: Sequence[str]

    def owner(self, cell: str) -> int:
        key = label_key(cell)
        whole = [label_key(label) for label in self.labels]
        if key in whole:
            return whole.index(key)
        for number, label in enumerate(self.labels):
            if key and key in map(label_key, label.split("+")):
                return number
        return UNLABELLED if is_gap(cell) else OTHER

    def owners(self, cells: Texts) -> Ints:
        return by_distinct(cells, self.owner).astype(np.int64)


def check_classes(labels: Sequence[str]) -> None:
    _check_count(len(labels))
    keys = [label_key(part) for label in labels for part in label.split("+") if part.strip()]
    if len(set(map(label_key, labels))) < len(labels) or (len(set(keys)) < len(keys) and len(keys) > len(labels)):
        raise InputError("`classes` names a class twice. Name each once, the null first.")


def _check_count(hypotheses: int) -> None:
    if hypotheses > MOST_HYPOTHESES:
        raise InputError(
            f"{hypotheses} hypotheses is past the limit of {MOST_HYPOTHESES}. Each file or class is one hypothesis: "
            "check for a stray glob or a wrong `label` column, or give several files one name with `names`."
        )


def distinct_labels(cells: Sequence[str]) -> list[str]:
    """Each label once, as first typed."""
    found: dict[str, str] = {}
    for cell in cells:
        if not is_gap(cell):
            found.setdefault(label_key(cell), cell.strip())
    return list(found.values())


def absent_parts(label: str, seen: Sequence[str]) -> list[str]:
    """Those of the labels joined in `label` that no row has."""
    keys = set(map(label_key, seen))
    return [] if label_key(label) in keys else [part for part in label.split("+") if label_key(part) not in keys]


def plain_classes(column: str, seen: list[str]) -> list[str]:
    """Where the labels leave no doubt which is the null: there is just one, or they are 0 and 1."""
    if sorted(map(label_key, seen)) == ["0", "1"]:
        return ["0", "1"]
    if len(seen) == 1 and flag_key(seen[0]) != "true":
        return ["0" if label_key(seen[0]) == "0" else seen[0]]
    if len(seen) > MOST_HYPOTHESES:
        raise InputError(
            f"Column {shown(column)} holds more than {MOST_HYPOTHESES} different labels ({listed(seen, 4)}). "
            "Check that `label` names the right column, and choose among them with `classes`."
        )
    raise InputError(
        f"Say which labels to use with `classes`, the null (normal) first. Column {shown(column)} holds {listed(seen)}."
    )


def owners_by_name(files: Sequence[str], names: Sequence[str]) -> tuple[list[str], list[int]]:
    """The hypotheses, and each file's. Files that are given the same name form one."""
    if names and len(names) != len(files):
        raise InputError(
            f"`names` needs {len(files)} names, one for each file. Files with one name form one hypothesis."
        )
    names = names or file_names(files)
    hypotheses = list(dict.fromkeys(names))
    _check_count(len(hypotheses))
    return hypotheses, [hypotheses.index(name) for name in names]


def file_names(files: Sequence[str]) -> list[str]:
    """Stems, with as many folders as it takes to tell them apart."""
    paths = [Path("stdin" if file == "-" else file).absolute() for file in files]
    paths = [path.with_suffix("") if path.suffix in _COMPRESSED else path for path in paths]
    names = [path.stem for path in paths]
    for depth in range(2, max(len(path.parts) for path in paths)):
        names = [
            "/".join([*path.parts[-depth:-1], path.stem]) if _clashes(name, path, names, paths) else name
            for name, path in zip(names, paths, strict=True)
        ]
    return [f"{name} ({number + 1})" if names.count(name) > 1 else name for number, name in enumerate(names)]


def _clashes(name: str, path: Path, names: list[str], paths: list[Path]) -> bool:
    return any(other == name and elsewhere.parent != path.parent for other, elsewhere in zip(names, paths, strict=True))
