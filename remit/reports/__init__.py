"""What a team costs, computed from what the runtime records."""

from remit.reports.costs import cost_sheet
from remit.reports.sheet import CostSheet

__all__ = ["CostSheet", "cost_sheet"]
