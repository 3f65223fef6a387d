"""Everything that touches a path: tables, the artifact, CUSUM state and atomic writes."""
