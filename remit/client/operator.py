"""The operator's half of the client, which is the ledger's own, with the client's connections."""

from remit.client.connections import Connections
from remit.ledger import operator
from remit.ledger.operator import check_groups as check_groups
from remit.ledger.operator import check_person as check_person
from remit.ledger.operator import check_reason as check_reason
from remit.ledger.operator import required_reason as required_reason


class Operator(operator.Operator):
    def __init__(self, connections: Connections) -> None:
        super().__init__(connections.db)
        self._connections = connections


def connections_of(client: Operator) -> Connections:
    return client._connections
