"""Model servers behind one narrow interface. Importing this loads neither an SDK nor the price list."""

from remit.models.endpoints import Endpoints
from remit.models.failures import ModelError
from remit.models.prices import cost, price_of

__all__ = ["Endpoints", "ModelError", "cost", "price_of"]
