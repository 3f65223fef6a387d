"""What `calibrate radius` prints."""

from wrtest_cli.model.model import Schema
from wrtest_cli.report.console import Page
from wrtest_cli.report.model import print_columns
from wrtest_cli.report.plain import upper
from wrtest_cli.training.radii import Radii
from wrtest_cli.training.radius_curve import RadiusCurve


def _radii(radii: Radii) -> str:
    return ",".join(f"{radius:.4g}" for radius in radii)


def print_radius_curve(page: Page, schema: Schema, found: RadiusCurve) -> None:
    print_columns(page, schema)
    page.say(f"Distance between the samples (W1): {found.distance:.4g}. Two radii must add up to less.")
    page.say(f"Bootstrap radii (the paper's rule): {_radii(found.bootstrap_radii)}")
    page.say(f"Auto radii (the largest that cost no accuracy): {_radii(found.radii)}")
    rows = (
        [
            _radii(point.radii),
            upper(point.risk),
            f"{point.divergence:.4f}",
            "-" if point.held_out_error is None else f"{point.held_out_error:.3f}",
            ", ".join(
                name
                for name, radii in (("bootstrap", found.bootstrap_radii), ("auto", found.radii))
                if radii == point.radii
            ),
        ]
        for point in found.curve
    )
    page.table("Along the radii", ["Radii", "certified risk", "divergence", "held-out error", ""], rows, prose=(0, 4))
    page.say("Larger radii certify the detector against more drift from the samples, at a higher risk.", "dim")
