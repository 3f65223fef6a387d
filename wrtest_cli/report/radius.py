"""What `calibrate radius` prints."""

from wrtest_cli.report.console import Page
from wrtest_cli.report.model import print_columns
from wrtest_cli.report.plain import upper
from wrtest_cli.schema.columns import Schema
from wrtest_cli.training.options import Radii
from wrtest_cli.training.radius_curve import RadiusCurve


def _radii(radii: Radii) -> str:
    return ",".join(f"{radius:.4g}" for radius in radii)


def print_radius_curve(page: Page, schema: Schema, found: RadiusCurve) -> None:
    print_columns(page, schema)
    page.say(f"Distance between the samples (W1): {found.distance:.4g}. Two radii must add up to less.")
    page.say(f"Bootstrap radii (the paper's rule): {_radii(found.bootstrap_radii)}")
    page.say(f"Auto radii (the least whose bounds cover the held-out errors): {_radii(found.radii)}")
    rows = (
        [
            _radii(point.radii),
            ",".join(upper(bound, 3) for bound in point.error_bounds.values()),
            "-" if point.held_out_error is None else f"{point.held_out_error:.3f}",
            upper(point.risk),
            f"{point.divergence:.4f}",
            "auto" * (point.radii == found.radii),
        ]
        for point in found.curve
    )
    header = ["Radii", "certified bounds", "held-out error", "risk", "divergence", ""]
    page.table("Along the radii", header, rows, prose=(0, 5))
    page.say("Larger radii certify the detector against more drift from the samples, with a higher bound.", "dim")
