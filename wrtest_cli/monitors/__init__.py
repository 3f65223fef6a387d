"""From scores to alarms. Nothing here knows of files."""
