"""The airline's agent as a Remit user would declare it: reads as tools, and writes as effects with business keys."""

from collections.abc import Callable
from typing import Any

from remit import Agent, Context, Delivery, Team, effect, tool

Backend = Callable[[str | None, str, dict[str, Any]], Any]
"""Answers a call, given the principal, the tool's name and its arguments."""
Records = list[dict[str, Any]]

WRITES = (
    *("book_reservation", "cancel_reservation", "send_certificate"),
    *("update_reservation_baggages", "update_reservation_flights", "update_reservation_passengers"),
)


def _booking(args: Any) -> tuple[object, ...]:
    """The same people on the same flights are one booking, however it is paid for."""
    flights = sorted(f"{flight['flight_number']}@{flight['date']}" for flight in args.flights)
    people = sorted(f"{person['first_name']} {person['last_name']} {person['dob']}" for person in args.passengers)
    return "booking", args.user_id, "+".join(flights), "+".join(people)


def airline_team(policy: str, backend: Backend) -> Team:
    def read(ctx: Context, name: str, **arguments: Any) -> Any:
        return backend(ctx.principal, name, arguments)

    def write(delivery: Delivery, name: str, **arguments: Any) -> Any:
        local = {field: value.partition("/")[2] if field in _IDS else value for field, value in arguments.items()}
        return backend(delivery.principal, name, local)

    @tool
    async def get_user_details(ctx: Context, user_id: str) -> Any:
        """A customer's profile, payment methods and reservations."""
        return read(ctx, "get_user_details", user_id=user_id)

    @tool
    async def get_reservation_details(ctx: Context, reservation_id: str) -> Any:
        """One reservation."""
        return read(ctx, "get_reservation_details", reservation_id=reservation_id)

    @tool
    async def search_direct_flight(ctx: Context, origin: str, destination: str, date: str) -> Any:
        """Direct flights on a day."""
        return read(ctx, "search_direct_flight", origin=origin, destination=destination, date=date)

    @tool
    async def search_onestop_flight(ctx: Context, origin: str, destination: str, date: str) -> Any:
        """Flights with one stop on a day."""
        return read(ctx, "search_onestop_flight", origin=origin, destination=destination, date=date)

    @tool
    async def list_all_airports(ctx: Context) -> Any:
        """The airports served."""
        return read(ctx, "list_all_airports")

    @tool
    async def calculate(ctx: Context, expression: str) -> Any:
        """Work out a sum."""
        return read(ctx, "calculate", expression=expression)

    @tool
    async def think(ctx: Context, thought: str) -> Any:
        """Note a thought."""
        return read(ctx, "think", thought=thought)

    @tool
    async def transfer_to_human_agents(ctx: Context, summary: str) -> Any:
        """Pass the customer to a person."""
        return read(ctx, "transfer_to_human_agents", summary=summary)

    @effect(key=_booking)
    async def book_reservation(
        delivery: Delivery,
        user_id: str,
        origin: str,
        destination: str,
        flight_type: str,
        cabin: str,
        flights: Records,
        passengers: Records,
        payment_methods: Records,
        total_baggages: int,
        nonfree_baggages: int,
        insurance: str,
    ) -> Any:
        """Book flights."""
        trip = {"origin": origin, "destination": destination, "flight_type": flight_type, "flights": flights}
        bags = {"total_baggages": total_baggages, "nonfree_baggages": nonfree_baggages}
        terms = {"cabin": cabin, "payment_methods": payment_methods, "insurance": insurance}
        return write(delivery, "book_reservation", user_id=user_id, passengers=passengers, **trip, **bags, **terms)

    @effect(key="cancel:{reservation_id}")
    async def cancel_reservation(delivery: Delivery, reservation_id: str) -> Any:
        """Cancel a reservation and refund it."""
        return write(delivery, "cancel_reservation", reservation_id=reservation_id)

    @effect(key="certificate:{user_id}")
    async def send_certificate(delivery: Delivery, user_id: str, amount: int) -> Any:
        """Compensate a customer."""
        return write(delivery, "send_certificate", user_id=user_id, amount=amount)

    @effect(key="baggage:{reservation_id}", on_change="supersede")
    async def update_reservation_baggages(
        delivery: Delivery, reservation_id: str, total_baggages: int, nonfree_baggages: int, payment_id: str
    ) -> Any:
        """Set a reservation's bags."""
        change = {"total_baggages": total_baggages, "nonfree_baggages": nonfree_baggages, "payment_id": payment_id}
        return write(delivery, "update_reservation_baggages", reservation_id=reservation_id, **change)

    @effect(key="flights:{reservation_id}", on_change="supersede")
    async def update_reservation_flights(
        delivery: Delivery, reservation_id: str, cabin: str, flights: Records, payment_id: str
    ) -> Any:
        """Set a reservation's flights and cabin."""
        change = {"cabin": cabin, "flights": flights, "payment_id": payment_id}
        return write(delivery, "update_reservation_flights", reservation_id=reservation_id, **change)

    @effect(key="passengers:{reservation_id}", on_change="supersede")
    async def update_reservation_passengers(delivery: Delivery, reservation_id: str, passengers: Records) -> Any:
        """Set a reservation's passengers."""
        return write(delivery, "update_reservation_passengers", reservation_id=reservation_id, passengers=passengers)

    reads = [get_user_details, get_reservation_details, search_direct_flight, search_onestop_flight]
    writes = [book_reservation, cancel_reservation, send_certificate]
    writes += [update_reservation_baggages, update_reservation_flights, update_reservation_passengers]
    for each in writes:
        each.prepare(_in_its_own_airline)
    agent = Agent(
        name="agent",
        does="Books, changes and cancels flight reservations.",
        does_not="Act against the airline's policy.",
        instructions=policy,
        tools=[*reads, list_all_airports, calculate, think, transfer_to_human_agents, *writes],
        max_iterations=30,
    )
    return Team(name="airline", orchestrator=agent)


_IDS = ("user_id", "reservation_id")


async def _in_its_own_airline(ctx: Context, **arguments: Any) -> dict[str, Any]:
    """Every recording began from a fresh copy of the airline, so the same id in two of them is two records."""
    return {field: f"{ctx.principal}/{arguments[field]}" for field in _IDS if field in arguments}
