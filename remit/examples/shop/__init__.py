"""A shop whose support team can refund and cancel orders."""
