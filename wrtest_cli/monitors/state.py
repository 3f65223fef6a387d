"""All that the monitoring loop carries from one row to the next."""

from dataclasses import dataclass, field

from wrtest_cli.features.past import Past
from wrtest_cli.model.model import Model
from wrtest_cli.monitors.batches import OpenBatch
from wrtest_cli.monitors.cusum import CusumState
from wrtest_cli.monitors.health import HealthState
from wrtest_cli.monitors.witnesses import Witnesses


@dataclass(frozen=True)
class WatchState:
    position: int  # how many rows have gone by
    past: Past
    health: HealthState
    witnesses: Witnesses
    cusum: CusumState = field(default_factory=CusumState)
    batch: OpenBatch | None = None

    @staticmethod
    def fresh(model: Model) -> WatchState:
        columns = len(model.schema.columns)
        witnesses = Witnesses.none(columns, len(model.features.catalogue))
        return WatchState(0, Past.empty(columns), HealthState.fresh(columns), witnesses)
