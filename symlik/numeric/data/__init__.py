"""Arrays, columns, files and summaries, each read into one validated sample."""

from symlik.numeric.data.reading import read_data, read_sample
from symlik.numeric.data.sample import Sample
from symlik.numeric.data.summary import Summary

__all__ = ["Sample", "Summary", "read_data", "read_sample"]
