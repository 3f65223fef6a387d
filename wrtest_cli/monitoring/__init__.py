"""From rows to alarms, with a track for each recording. Nothing here opens a file."""
