"""Why an alarm was raised: the columns that pushed its score most, and the nearest row of each sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrtest_cli.arrays import Floats, Ints
from wrtest_cli.features.window import Window
from wrtest_cli.model.blame import by_column, fault_pushes, nearest_points
from wrtest_cli.model.model import FittedModel
from wrtest_cli.monitoring.key_rows import Cases
from wrtest_cli.monitoring.track import Clue
from wrtest_cli.monitoring.verdicts import Changes
from wrtest_cli.schema.columns import NUMBER

_TOP_COLUMNS = 3
_LEAST_SHARE = 0.1  # of the first column's push
_USUAL_RANGE = (0.025, 0.975)
_AT_ODDS = 2.0  # with the other columns


@dataclass(frozen=True)
class Reasons:
    """One row for each alarm."""

    features: Ints  # of its top columns, the strongest first, each by its strongest feature; then −1
    values: Floats  # of those columns, in its most telling row
    raised: Floats  # whether those features were above their usual values: 1 or −1. Or `_AT_ODDS`
    nearest: Ints  # a point of each hypothesis's ball, or −1


class Explainer:
    def __init__(self, model: FittedModel) -> None:
        self._model = model
        self._catalogue = model.features.catalogue
        self._usual_texts: dict[int, str] = {}

    def explain(self, cases: Cases, alarms: Changes) -> Reasons:
        """An alarm without key rows gets no nearest rows, and no columns but those of its own clues."""
        known = cases.counts > 0
        found = self._explain(Cases(cases.rows, cases.counts[known]), alarms.decisions[known])
        if not known.all():
            case = np.cumsum(known) - 1
            features, nearest = (np.where(known[:, None], own[case], -1) for own in (found.features, found.nearest))
            found = Reasons(features, found.values[case], found.raised[case], nearest)
        for alarm, clues in enumerate(alarms.clues):
            if telling := self._telling(clues):
                found.features[alarm] = -1
                found.features[alarm, : len(telling)] = [clue.feature for clue in telling]
                found.values[alarm, : len(telling)] = [clue.value for clue in telling]
                found.raised[alarm, : len(telling)] = [_AT_ODDS * clue.is_tie for clue in telling]
        return found

    def of_clues(self, clues: Sequence[Clue]) -> str:
        return ", ".join(
            self._phrase(clue.feature, clue.value, _AT_ODDS * clue.is_tie) for clue in self._telling(clues)
        )

    def _telling(self, clues: Sequence[Clue]) -> list[Clue]:
        """The strong ones, one for each column."""
        by_column: dict[int, Clue] = {}
        for clue in clues:
            if clue.blame > _LEAST_SHARE * clues[0].blame:
                by_column.setdefault(int(self._catalogue.columns[clue.feature]), clue)
        return list(by_column.values())

    def _explain(self, cases: Cases, decisions: Ints) -> Reasons:
        model, key_rows = self._model, cases.rows
        ends = np.cumsum(cases.counts)
        pushes = np.add.reduceat(self._pushes(cases, np.repeat(decisions, cases.counts)), ends - cases.counts)
        strengths = by_column(model, pushes)
        columns = np.argsort(-strengths, axis=1, kind="stable")[:, :_TOP_COLUMNS]
        strengths = np.take_along_axis(strengths, columns, axis=1)
        features = np.column_stack(
            [np.where(self._catalogue.columns == own[:, None], pushes, -np.inf).argmax(axis=1) for own in columns.T]
        )
        values = np.take_along_axis(key_rows.values[ends - 1], columns, axis=1)
        telling = model.detector.filler.fill(key_rows.features[ends - 1])
        raised = np.sign(np.take_along_axis(telling - model.usual_features[0], features, axis=1))
        features[:, 1:][strengths[:, 1:] <= _LEAST_SHARE * np.abs(strengths[:, :1])] = -1
        if model.detector.guard is None:  # the key rows hold blames in place of features, but their values make some
            telling = model.detector.filler.fill(model.features.describe(Window.of(key_rows.values[ends - 1])).features)
        points = [nearest_points(model, telling, hypothesis) for hypothesis in range(len(model.hypotheses))]
        return Reasons(features, values, raised, np.column_stack(points))

    def _pushes(self, cases: Cases, decisions: Ints) -> Floats:
        model, features = self._model, cases.rows.features
        guard = model.detector.guard
        pushes = np.empty(features.shape)
        for decision in np.unique(decisions).tolist():
            own = decisions == decision
            if decision <= model.faults:
                pushes[own] = fault_pushes(model, model.detector.filler.fill(features[own]), decision)
            else:
                pushes[own] = np.minimum(guard.blame(features[own]), 1e100) if guard else features[own]
        pushes[np.isnan(features)] = 0  # a gap is no reason
        columns, surprising = model.schema.surprises(cases.rows.values)
        rows, slots = np.nonzero(surprising & (decisions > model.faults)[:, None])
        own_features = np.searchsorted(model.features.encoding.catalogue.columns, columns[slots])
        pushes[rows, own_features] = 1 + 2 * np.abs(pushes[rows]).sum(axis=1)  # something new comes first
        return pushes

    def top_columns(self, reasons: Reasons) -> list[str]:
        """For each alarm, as `vibration, fast oscillation; flow`."""
        return [
            "; ".join([self._names[feature] for feature in top if feature >= 0]) for top in reasons.features.tolist()
        ]

    def nearest_rows(self, reasons: Reasons) -> list[list[str]]:
        """For each hypothesis and alarm, as file:row."""
        found = []
        for hypothesis, points in enumerate(reasons.nearest.T):
            distinct, which = np.unique(points, return_inverse=True)
            places = np.array(
                [self._model.place(hypothesis, point) if point >= 0 else "" for point in distinct.tolist()], object
            )
            found.append(places[which].tolist())
        return found

    def sentences(self, reasons: Reasons) -> list[str]:
        """For each alarm, as `flow 28.0 (usually 31.1 to 32.9), vibration, spread (high)`."""
        alarms = zip(reasons.features.tolist(), reasons.values.tolist(), reasons.raised.tolist(), strict=True)
        return [
            ", ".join(self._phrase(*reason) for reason in zip(*alarm, strict=True) if reason[0] >= 0)
            for alarm in alarms
        ]

    @cached_property
    def _names(self) -> list[str]:
        names = self._model.schema.names
        return [
            f"{names[column]}, {aspect}" if aspect else names[column]
            for column, aspect in zip(self._catalogue.columns.tolist(), self._catalogue.aspects, strict=True)
        ]

    def _phrase(self, feature: int, value: float, raised: float) -> str:
        if self._catalogue.aspects[feature]:
            return f"{self._names[feature]} ({'high' if raised > 0 else 'low'})"
        number = int(self._catalogue.columns[feature])
        column = self._model.schema.columns[number]
        value = float(f"{value:.12g}")  # a mean of several rows ends in rounding noise
        if number not in self._usual_texts:
            self._usual_texts[number] = self._usually(number)
        odds = "; at odds with the other columns" * (raised == _AT_ODDS)
        return f"{column.name} {column.spelled(value) or 'missing'} (usually {self._usual_texts[number]}{odds})"

    def _usually(self, number: int) -> str:
        column = self._model.schema.columns[number]
        values = self._model.hypotheses[0].values[:, number]
        values = values[~np.isnan(values)]
        if not len(values):
            return "missing"
        if column.kind != NUMBER:
            return column.spelled(float(np.bincount(values.astype(int)).argmax()))
        low, high = np.quantile(values, _USUAL_RANGE).tolist()
        if low == high:
            return f"{low:g}"
        decimals = max(1 - int(np.floor(np.log10(high - low))), 0)
        return (
            f"{low:.{decimals}f} to {high:.{decimals}f}"
            if decimals < 10 and abs(high) < 1e12
            else f"{low:.3g} to {high:.3g}"
        )
