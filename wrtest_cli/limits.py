"""The largest inputs that are accepted. docs/input.md states them."""

MOST_ROWS = 1_000_000  # in one sample; `detect` streams, and has no limit
MOST_COLUMNS = 100_000
MOST_VALUES = 50_000_000  # rows × columns, and rows × features, over all samples
MOST_LINE_LENGTH = 8_000_000  # characters
MOST_HYPOTHESES = 32
MOST_MACHINES = 100_000  # that one monitor follows
MOST_LAGS = 1000
MOST_SPAN = 1024
MOST_BASELINE = 10_000
MOST_LISTED_EVENTS = 10_000  # in the JSON, and in a frame's attrs. The events file has them all
MOST_MODEL_BYTES = 2_000_000_000
