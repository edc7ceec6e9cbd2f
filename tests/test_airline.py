"""A sample of tau-bench's airline recordings through the real stack. `python -m benchmarks.airline` plays them all."""

import pytest
import pytest_asyncio

from benchmarks.airline import recordings
from benchmarks.airline.playback import Played, api_of, play
from remit.reports import cost_sheet
from remit.testing import ModelRequest, open_stack

pytestmark = pytest.mark.skipif(not recordings.DEFAULT.is_file(), reason="The airline recordings are not here.")

SAMPLE = ("task0-trial3", "task4-trial3", "task6-trial1", "task10-trial1")


@pytest_asyncio.fixture(scope="module")
async def run(remit_services):
    async with open_stack(remit_services) as stack:
        played = await play(stack, [each for each in recordings.read() if each.name in SAMPLE])
        return played, await cost_sheet(stack.client._db), stack.model


def test_replies_and_requests_match_the_recordings_even_where_call_ids_repeat(run):
    played, _, model = run
    assert played["task6-trial1"].recording.reuses_a_call_id
    assert {name: each.problems for name, each in played.items()} == {name: [] for name in SAMPLE}
    assert all(each.turns == len(each.recording.turns) for each in played.values())
    assert model.rejected == 0


@pytest.mark.parametrize("api", ["responses", "anthropic"])
async def test_a_recording_matches_through_the_other_apis(stack, api):
    (played,) = (await play(stack, [each for each in recordings.read() if each.name == SAMPLE[2]], api=api)).values()
    assert (played.problems, played.turns) == ([], len(played.recording.turns))
    assert set(map(api_of, stack.model.requests)) == {api}


def test_a_passenger_booked_three_times_in_the_recording_is_booked_once(run):
    each = run[0]["task0-trial3"]
    assert [name for name, _ in each.carried_out] == ["book_reservation"]
    assert list(each.told.values()) == ["failed", "succeeded", *["conflict"] * 3, "failed", *["conflict"] * 2]


def test_second_changes_to_a_reservation_go_through(run):
    made = run[0]["task4-trial3"].carried_out
    assert [name for name, _ in made] == ["update_reservation_flights", "update_reservation_baggages"] * 2
    assert made[0] != made[2] and made[1] != made[3]


def test_the_sheet_accounts_for_recorded_turns_and_scripted_closings(run):
    played, sheet, model = run
    unfinished = sum(each.recording.unfinished for each in played.values())
    assert sum(each.closings for each in played.values()) == unfinished > 0
    assert sheet.totals.model_calls == sum(len(each.recording.turns) for each in played.values()) + unfinished
    assert sheet.totals.input_tokens == model.usage.input_tokens


def test_playback_notices_a_request_that_strays_from_the_recording(run):
    each = Played(run[0]["task6-trial1"].recording)
    messages = [{"role": "user", "content": "Something else"}]
    each.model(
        ModelRequest(agent="", model="", system="", messages=messages, tools=[], user="", results=[], turn=0, body={})
    )
    assert "differs from the recording" in each.problems[0]
