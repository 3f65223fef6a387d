"""The convex problem: least favourable distributions and the certificate that comes with them."""
