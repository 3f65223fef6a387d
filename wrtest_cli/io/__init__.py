"""Files in and out. Nothing here scores a row."""
