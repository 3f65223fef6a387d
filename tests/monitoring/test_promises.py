"""What docs/monitoring.md promises of a monitor, over sources, sizes, targets and seeds.

Most promises can fail by chance, as when a false alarm comes first. So each may fail in one or two of its 42
settings.
"""

from itertools import product

import numpy as np
import pytest

import wrtest_cli
from tests.signals import HOT, NAMES, SOURCES, Run, Setting, frame, monitor

SIZES_AND_TARGETS = [(500, 1e4), (2000, 1e5), (1000, 1e8)]
ONSET = 100


def settings(sources=SOURCES):
    """Models with a taught fault take longer to fit, so there are fewer of them."""
    grid = list(product(sources, SIZES_AND_TARGETS))
    alone = [Setting(source, *sizes, False, seed) for source, sizes in grid for seed in range(2)]
    return alone + [Setting(source, 1000, 1e5, True, 0) for source in sources]


def failures(holds, sources=SOURCES):
    return [str(setting) for setting in settings(sources) if not holds(setting)]


def far(setting, column):
    """Three normal ranges above the normal range."""
    normal = setting.normal[:, column]
    return normal.max() + 3 * np.ptp(normal)


def lasting(setting, column):
    return wrtest_cli.describe(monitor(setting))["sensitivity"][NAMES[column]]["lasting"]


def plain(setting, column):
    """A step that no one could miss, in that column's own terms."""
    return max(3 * lasting(setting, column) + 4, 12 * (setting.source == "wandering"))


@pytest.mark.parametrize("climb", [1, 3000])
def test_a_far_column_is_in_alarm_within_20_rows_however_slowly_it_got_there(climb):
    def holds(setting):
        log = setting.log(ONSET + climb + 200)
        way = np.clip((np.arange(len(log)) - ONSET + 1) / climb, 0, 1)
        log[:, 1] = way * far(setting, 1) + (1 - 0.9 * way) * log[:, 1]
        run = Run(monitor(setting), log)
        is_named = any("b" in alarm.columns for alarm in run.alarms(ONSET, ONSET + climb + 20))
        return is_named and run.in_alarm(ONSET + climb + 20).all()

    assert not failures(holds)


@pytest.mark.parametrize("first", [1, 2])
def test_a_far_column_alarms_whatever_else_is_in_alarm(first):
    """Even where that is the column itself, unless it has lately been nearly as far."""

    def holds(setting):
        log = setting.log(700)
        log[ONSET:, first] += min(plain(setting, first), far(setting, first) / 2)
        log[500:, 1] = far(setting, 1) + 0.1 * log[500:, 1]
        was_near = log[:500, 1].max() > far(setting, 1) / 1.7
        return was_near or any("b" in alarm.columns for alarm in Run(monitor(setting), log).alarms(500, 520))

    assert not failures(holds)


@pytest.mark.parametrize("options", [{}, {"alpha": 0.05}, {"alpha": 0.05, "batch_size": 10}])
def test_a_far_column_alarms_under_any_rule(options):
    for source, seed in product(SOURCES, range(2)):
        setting = Setting(source, 1000, 0, False, seed)
        log = setting.log(300)
        log[ONSET:, 1] = far(setting, 1) + 0.1 * log[ONSET:, 1]
        assert Run(wrtest_cli.fit(frame(setting.normal), **options), log).alarms(ONSET, ONSET + 20)


def test_a_longer_target_asks_for_a_larger_step():
    for source in SOURCES:
        normal = frame(Setting(source, 2000, 0, False, 0).normal)
        steps = [wrtest_cli.describe(wrtest_cli.fit(normal, arl=arl))["sensitivity"]["a"] for arl in (1e4, 1e7)]
        assert steps[0]["lasting"] < steps[1]["lasting"] < 4 * np.ptp(normal.a)


def test_a_second_fault_is_a_new_alarm_that_names_its_own_column():
    def holds(setting):
        log = setting.log(900)
        log[ONSET:, 1] += plain(setting, 1)
        log[500:, 3] += plain(setting, 3)
        first, *later = Run(monitor(setting), log).alarms(ONSET)
        return "b" in first.columns and [(500 <= row < 530, "d" in own, "b" in own) for row, _, own in later] == [
            (True, True, False)
        ]

    assert len(failed := failures(holds)) <= 1, failed


@pytest.mark.parametrize("taught_first", [False, True])
def test_a_taught_fault_and_an_unknown_one_each_get_their_own_alarm(taught_first):
    def holds(setting):
        log = setting.log(1100)
        log[ONSET if taught_first else 600 :, 0] += HOT
        log[600 if taught_first else ONSET :, 1] += plain(setting, 1)
        run = Run(monitor(setting), log)
        names = [[alarm.name for alarm in run.alarms(*rows)] for rows in ((ONSET, 600), (600, 1100))]
        return names == [["hot"], ["unknown"]][:: 1 if taught_first else -1]

    assert sum(not holds(setting) for setting in settings() if setting.taught and setting.source != "wandering") <= 1


def test_one_fault_in_many_columns_is_one_alarm():
    def holds(setting):
        log = setting.log(2000)
        log[ONSET:, 1:] += [plain(setting, 1), -2, 0.7, 0.4]
        return len(Run(monitor(setting), log).alarms(ONSET)) == 1

    assert len(failed := failures(holds)) <= 2, failed


@pytest.mark.parametrize("column", [0, 1])
def test_a_plain_fault_stands_while_it_lasts_and_clears_within_30_rows(column):
    def holds(setting):
        log = setting.log(900)
        starts = [ONSET, 350, 600]
        for start in starts:
            log[start : start + 150, column] += plain(setting, column)
        run = Run(monitor(setting), log)
        return all(
            len(run.alarms(start, start + 30)) == 1
            and run.in_alarm(start + 30, start + 150).all()
            and not run.in_alarm(start + 180, start + 250).any()
            for start in starts
        )

    assert len(failed := failures(holds)) <= 2, failed


def test_a_fault_that_grew_plain_clears_as_quickly():
    def holds(setting):
        log = setting.log(1400)
        log[ONSET:1200, 1] += np.minimum(np.arange(1100) / 900, 1) * far(setting, 1)
        run = Run(monitor(setting), log)
        return run.in_alarm(1100, 1200).all() and not run.in_alarm(1230).any()

    assert len(failed := failures(holds)) <= 2, failed


@pytest.mark.parametrize("share", [0.4, 0.7, 1.0, 1.6])
@pytest.mark.parametrize("column", [0, 1])
def test_one_steady_fault_gives_at_most_three_alarms(share, column):
    def holds(setting):
        log = setting.log(6000)
        log[ONSET:, column] += share * lasting(setting, column)
        run = Run(monitor(setting), log)
        stays = share < 1.5 or setting.source == "wandering" or run.in_alarm(ONSET + 200).all()
        return stays and len(run.alarms(ONSET)) <= 3  # a jump within a column's own range is over once it is made

    assert len(failed := failures(holds)) <= 2, failed


def test_gaps_in_a_faulty_column_do_not_clear_its_alarm():
    def holds(setting):
        log = setting.log(900)
        log[ONSET:, 1] += plain(setting, 1)
        log[(np.arange(900) % 50 > 25) & (np.arange(900) > 200), 1] = np.nan
        run = Run(monitor(setting), log)
        return len(run.alarms(ONSET)) == 1 and not run.clearings(ONSET)

    assert len(failed := failures(holds)) <= 1, failed


@pytest.mark.parametrize("columns", [[1], [0, 1, 2, 3, 4]])
@pytest.mark.parametrize("dropouts", [False, True])
def test_a_stuck_sensor_is_an_alarm_and_a_warning(columns, dropouts):
    def holds(setting):
        log = setting.log(500)
        log[ONSET:400, columns] = log[ONSET, columns]
        log[ONSET + 3 : 400 : 7 if dropouts else 1000, 1] = np.nan
        run = Run(monitor(setting), log)
        is_told = any("'b'" in warning and "stuck" in warning for warning in run.warnings)
        return is_told and len(run.alarms(ONSET, 400)) in (1, 2) and run.in_alarm(ONSET + 55, 400).all()

    assert len(failed := failures(holds)) <= 1, failed


@pytest.mark.parametrize("taught", [False, True])
def test_a_stuck_sensor_alarms_row_by_row_in_a_log(taught):
    setting = Setting("independent", 500, 0, taught, 0)
    samples = [frame(setting.normal), frame(setting.draw(100, 1) + HOT)][: 1 + taught]
    log = frame(setting.log(200)).assign(b=0.123)
    times = np.datetime64("2026-03-01") + np.arange(200).astype("m8[m]")
    model = wrtest_cli.fit(samples)
    assert wrtest_cli.detect(model, log.assign(time=times), time="time").alarm[30:].all()
    assert wrtest_cli.detect(model, log).alarm.mean() < 0.2  # a table may just be sorted


def test_a_taught_fault_that_saturates_its_sensor_stays_in_alarm():
    for setting in (own for own in settings() if own.taught):
        log = setting.log(1500)
        log[:, 0] = np.minimum(log[:, 0] + np.maximum(np.arange(1500) - ONSET, 0) / 50, 9.25)
        run = Run(monitor(setting), log)
        assert run.in_alarm(600).all()
        assert not run.clearings(run.alarms(ONSET)[0].row)


def spoiled(normal, how):
    rows = normal.copy()
    if how == "a glitch":
        rows[200, 1] = 1e6
    elif how == "glitches":
        rows[[200, 700, 1500], 1] = [300, -500, 1e4]
    else:
        rows[np.r_[200:230, 1500:1530], :3] += [9, -9, 9]
    return rows


@pytest.mark.parametrize("how", ["a glitch", "glitches", "a rare mode"])
@pytest.mark.parametrize("column", [1, 3])
def test_rare_normal_rows_do_not_dull_the_monitor(how, column):
    for source, seed in product(["independent", "correlated", "tied"], range(3)):
        setting = Setting(source, 2000, 1e5, False, seed)
        log = setting.log(300)
        log[ONSET:, column] += 4 if source == "independent" else 8
        model = wrtest_cli.fit(frame(spoiled(setting.normal, how)), arl=setting.arl)
        assert Run(model, log).alarms(ONSET, ONSET + 30)


@pytest.mark.parametrize("corner", [False, True])
def test_modes_are_normal_and_what_lies_between_them_is_not(corner):
    """A corner has each column in one of its modes, but in a pairing that never was."""

    def holds(setting):
        def with_modes(rows):
            rows[:, 1:3] += 40 * (np.arange(len(rows)) // 70 % 2)[:, None]
            return rows

        model = wrtest_cli.fit(frame(with_modes(setting.normal)), arl=setting.arl)
        log = setting.log(600)
        with_modes(log[:500])
        log[500:, 1:3] += [40, 0] if corner else 20
        run = Run(model, log)
        return not run.alarms(0, 500) and run.alarms(500, 520)

    sources = ["independent", "correlated", "heavy", "tied"]
    assert sum(not holds(setting) for setting in settings(sources) if not setting.taught) <= 1


@pytest.mark.parametrize("columns", [[1], [0, 1, 2, 3, 4]])
@pytest.mark.parametrize("since", [0, 500])
def test_rounded_readings_are_no_fault_and_hide_none(columns, since):
    def holds(setting):
        log = setting.log(1500)
        log[1400:, 3] += plain(setting, 3)
        exact = Run(monitor(setting), log)
        log[since:, columns] = log[since:, columns].round()
        run = Run(monitor(setting), log)
        return len(run.alarms(0, 1400)) <= len(exact.alarms(0, 1400)) and run.alarms(1400, 1430) and not run.warnings

    assert len(failed := failures(holds)) <= 1, failed


def test_rounding_spoils_no_tie_among_single_rows_nor_a_constant():
    for seed in range(3):
        rng = np.random.default_rng(seed)
        normal, log = (frame(rng.permutation(SOURCES["tied"](rng, count))).assign(f=2.9712) for count in (1000, 2000))
        model = wrtest_cli.fit(normal)
        assert wrtest_cli.detect(model, log.round({"b": 0, "f": 2})).alarm.mean() < 0.03
        assert wrtest_cli.detect(model, log.assign(f=2.9)).alarm.all()


@pytest.mark.parametrize("source", SOURCES)
def test_the_false_alarm_target_holds(source):
    rates = []
    for seed, (rows, arl) in enumerate([(500, 1000), (1000, 2000), (3000, 5000)] * 3):
        setting = Setting(source, rows, arl, False, seed)
        rates.append(wrtest_cli.detect(monitor(setting), frame(setting.log(20_000))).alarm.mean() * arl)
    assert np.mean(rates) < 1


def test_fit_names_a_column_whose_wandering_it_has_not_seen():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        rows = SOURCES["correlated"](rng, 1000)
        rows[:, 2] = np.linspace(0, 3, 1000) + 0.05 * rng.normal(size=1000).cumsum()
        (warning,) = wrtest_cli.fit(frame(rows)).warnings
        assert "too short to show how far c can wander" in warning


def false_alarms(draw, **options):
    """As a share of those that the target allows, in short logs that each have their own baseline."""
    arl, logs, rows = 2000, 10, 1000
    counts = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        model = wrtest_cli.fit(frame(draw(rng, 1000)), arl=arl, **options)
        counts += [wrtest_cli.detect(model, frame(draw(rng, rows))).alarm.sum() for _ in range(logs)]
    return np.mean(counts) * arl / rows


def with_gaps(rng, count):
    rows = SOURCES["correlated"](rng, count)
    rows[rng.random(count) < 0.4, 0] = np.nan
    return rows


@pytest.mark.parametrize(
    ("draw", "options"),
    [
        (with_gaps, {}),
        (lambda rng, count: SOURCES["independent"](rng, count) + 0.4 * SOURCES["wandering"](rng, count), {}),
        (lambda rng, count: rng.poisson(0.1, (count, len(NAMES))), {}),
        (lambda rng, count: rng.binomial(1, 0.3, (count, len(NAMES))), {}),
        (SOURCES["independent"], {"baseline": 20}),
        (SOURCES["correlated"], {"baseline": 50}),
    ],
    ids=["gaps", "a drift under noise", "counts", "flags", "a short baseline", "a correlated baseline"],
)
def test_the_false_alarm_target_holds_for_awkward_columns(draw, options):
    assert false_alarms(draw, **options) < 1


def test_a_taught_fault_keeps_its_name_with_a_baseline_from_its_own_recording():
    for seed in range(3):
        setting = Setting("independent", 1000, 1e5, True, seed)
        fault, log = setting.draw(250, 1), setting.log(600)
        fault[50:, 0] += HOT + 1
        log[200:, 1] += 30
        log[400:, 0] += HOT + 1
        model = wrtest_cli.fit({"normal": frame(setting.normal), "hot": frame(fault)}, arl=setting.arl, baseline=50)
        assert [alarm.name for alarm in Run(model, log).alarms(ONSET)] == ["unknown", "hot"]


def test_rounded_readings_are_no_fault_under_a_span():
    alarms = 0
    for seed in range(3):
        setting = Setting("correlated", 1500, 1e5, False, seed)
        log = setting.log(2000)
        log[:, 1] = log[:, 1].round()
        alarms += len(Run(wrtest_cli.fit(frame(setting.normal), arl=setting.arl, span=16), log).alarms())
    assert alarms <= 1


def test_a_constant_is_watched_in_few_normal_rows():
    normal = frame(Setting("independent", 12, 0, False, 0).normal).assign(b=5.0)
    assert wrtest_cli.detect(wrtest_cli.fit(normal), normal.assign(b=1e6)).alarm.all()
