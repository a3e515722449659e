"""What an experiment has shown: totals, the verdict and warnings."""
