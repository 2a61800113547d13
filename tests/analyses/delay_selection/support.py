"""Running the analysis in this process."""

import numpy as np

from lagsift import DelaySelection
from tests import support


def analyse(values, group_lengths=(), threads=1, **spec):
    return support.analyse(DelaySelection(**spec), values, group_lengths, threads)


def field(result, name, dimension=None):
    rows = [row for row in result.rows if dimension in (None, row.dimension)]
    return np.array([getattr(row, name) for row in rows])


def estimates(result):
    """Rows by the two criteria."""
    return np.array([(row.input_information, row.target_information) for row in result.rows])


def codes(result):
    return [note.code for note in result.notes]


def laser():
    return np.loadtxt(support.shared_file("files/santafe_A_laser_full.txt"))[:1000]
