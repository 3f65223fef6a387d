"""The largest inputs that are accepted. docs/input.md states them."""

MOST_ROWS = 1_000_000  # in one sample; `detect` streams, and has no limit
MOST_COLUMNS = 100_000
MOST_VALUES = 50_000_000  # rows × columns × lags, over all samples
MOST_LINE_LENGTH = 8_000_000  # characters
MOST_HYPOTHESES = 12
MOST_ARTIFACT_BYTES = 2_000_000_000
