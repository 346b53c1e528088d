"""One function a figure: a tidy frame and axes in. Nothing here computes a statistic."""
