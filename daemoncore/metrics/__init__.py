"""What daemons count and measure. The master serves it: see master/metrics/."""
