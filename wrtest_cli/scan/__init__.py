"""The scan: the guard of a log. See "The scan" in docs/method.md."""
