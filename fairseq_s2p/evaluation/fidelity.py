"""Whether texts say what their tables say: ACC, facts and invented."""

import numpy as np

from fairseq_s2p.evaluation.statistics import Statistics, shares
from fairseq_s2p.evaluation.system import System


def acc(system: System) -> Statistics:
    rows = []
    for segment in system.segments:
        text = segment.text.casefold()
        quoted = sum(cell.value.casefold() in text for cell in segment.table)
        rows.append((quoted, len(segment.table)))
    return Statistics(np.array(rows), "cells:all|match:substring|case:lc")


def facts(system: System) -> Statistics:
    return Statistics(
        np.array([(check.due - len(check.missing), check.due) for check in system.fact_checks]),
        f"cells:due|wordings:learned from {system.yardstick.source}",
        if_undefined="no cell of these tables is due",
    )


def invented(system: System) -> Statistics:
    return Statistics(
        shares(map(bool, system.invented)),
        f"a number or a value that the table lacks|values:from {system.yardstick.source}",
    )
