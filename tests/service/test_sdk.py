import asyncio
import json
import time
from email.utils import formatdate

import httpx2
import numpy as np
import pandas as pd
import pytest

import lagsift
from lagsift import AsyncClient, Client, MarkovOrder
from lagsift.analyses.registry import SPECS
from lagsift.client.http import BlockingHttp
from tests.service.support import ALL_PAIRS, ENDLESS, SMALL, frozen, pool_processes
from tests.support import analyse, shared_file


def test_every_form_of_the_data_gives_the_same_result(client, tmp_path):
    path = tmp_path / "series.txt"
    np.savetxt(path, SMALL)
    stored, expected = client.upload(SMALL), analyse(MarkovOrder(history=2), SMALL)
    for data in (
        SMALL,
        list(SMALL),
        pd.Series(SMALL),
        {"x": SMALL},
        path,
        str(path),
        stored,
        stored.id,
    ):
        assert client.markov_order(data, history=2) == expected


def test_every_analysis_has_a_method_on_both_clients():
    assert all(hasattr(Client, kind) and hasattr(AsyncClient, kind) for kind in SPECS)


def test_numpy_values_are_taken_in_a_spec(client):
    result = client.markov_order(SMALL, epsilons=np.array([0.5, 1]), history=np.int64(3))
    assert (result.settings.epsilons, result.settings.history) == ([0.5, 1], 3)


def test_tables_become_data_frames(client):
    result = client.markov_order(SMALL, history=3)
    assert result.to_pandas()["epsilon"].tolist() == result.settings.epsilons
    assert result.to_pandas("entropies").shape == (40 * 4, 8)


def test_the_laser(client):
    result = client.optimal_embedding(shared_file("files/santafe_A_laser_full.txt"))
    assert result.settings.rounding_step == 1
    assert all(row.epsilon % 1 == 0.5 for row in result.rows)
    # The laser is close to deterministic: its past removes most of the uncertainty.
    fine = [row for row in result.rows if 2 < row.epsilon < 20]
    assert all(
        len(row.embedding["x"]) > 1 and row.redundancy > row.conditional_entropy for row in fine
    )


def test_the_physiological_series(client):
    series = client.upload(shared_file("files/santafe_B_heart_breath_oxygen.txt"))
    assert [(column.name, column.count) for column in series.columns] == [
        (name, 34_000) for name in ("x1", "x2", "x3")
    ]
    with pytest.raises(lagsift.Refused, match="'x1', 'x2', 'x3'"):
        client.optimal_embedding(series)
    result = client.optimal_embedding(
        series, target="x1", inputs=["x2", "x3"], history=2, epsilons=[2, 5]
    )
    assert all(0 in row.embedding["x1"] for row in result.rows)
    assert any("x2" in row.embedding for row in result.rows)


def test_a_timeout_carries_the_job_and_leaves_it_running(client):
    with pytest.raises(lagsift.JobTimeout) as timeout:
        client.run(ENDLESS[:100_000], ALL_PAIRS, timeout=0.05)
    job = client.job(timeout.value.job.id)
    assert job.id in str(timeout.value)
    assert not job.info.ended
    assert job.cancel().status == job.status == "canceled"
    with pytest.raises(lagsift.JobCanceled):
        job.result()
    assert next(client.jobs()).id == job.id
    job.delete()
    with pytest.raises(lagsift.NotFound):
        job.refresh()


def test_data_sent_for_one_job_is_not_left_behind(client):
    job = client.submit(SMALL, MarkovOrder())
    with pytest.raises(lagsift.NotFound):
        client.series(job.info.series_id)
    assert job.result().kind == "markov_order"


class Meddling(httpx2.HTTPTransport):
    def __init__(self, meddle):
        super().__init__()
        self.meddle = meddle

    def handle_request(self, request):
        response = super().handle_request(request)
        response.read()
        return self.meddle(request, response)


@pytest.mark.parametrize("path", ["/v1/series", "/v1/jobs"])
def test_a_request_whose_answer_is_lost_makes_one_record(stack, path):
    answers = []

    def lose_the_first_answer(request, response):
        if request.url.path == path:
            answers.append(response.json()["id"])
            if len(answers) == 1:
                raise httpx2.ReadError("lost")
        return response

    with Client(stack.url, transport=Meddling(lose_the_first_answer)) as client:
        job = client.submit(SMALL, MarkovOrder())
    assert answers in ([job.id] * 2, [job.info.series_id] * 2)


@pytest.fixture
def pauses(monkeypatch):
    """Recorded, and skipped."""
    slept = []

    async def sleep(_, seconds):
        slept.append(seconds)

    monkeypatch.setattr(BlockingHttp, "sleep", sleep)
    return slept


def answered(*responses, **options):
    queue = iter(responses)
    return Client("127.0.0.1:9", transport=httpx2.MockTransport(lambda _: next(queue)), **options)


def test_it_waits_as_long_as_it_is_told_to_and_outlasts_a_busy_server(pauses):
    def busy(status, wait):
        return httpx2.Response(status, headers={"Retry-After": wait})

    date = formatdate(time.time() + 300, usegmt=True)
    refusals = [*[busy(429, "7")] * 10, busy(503, "3"), busy(503, date), busy(429, "soon")]
    answered(*refusals, httpx2.Response(204)).delete_series("any")
    assert pauses == [*[7] * 10, 3, pytest.approx(270, abs=30), 1.5]
    with pytest.raises(lagsift.Refused) as refusal:
        answered(busy(429, "7"), patience=5).delete_series("any")
    assert (refusal.value.status, refusal.value.retry_after) == (429, 7)


@pytest.mark.parametrize("body", ['{"title": "Upstream is down"}', '["Upstream"]', "Upstream"])
def test_a_gateway_s_own_problem_is_retried_then_quoted(pauses, body):
    problem = httpx2.Response(502, headers={"Content-Type": "application/problem+json"}, text=body)
    with pytest.raises(lagsift.APIError, match="Upstream") as error:
        answered(*[problem] * 4).job("any")
    assert (error.value.status, error.value.code, len(pauses)) == (502, "unexpected_answer", 3)


def test_a_delete_whose_answer_is_lost_is_no_error(stack, client):
    series, statuses = client.upload(SMALL), []

    def lose_the_first_answer(request, response):
        statuses.append(response.status_code)
        if len(statuses) == 1:
            raise httpx2.ReadError("lost")
        return response

    Client(stack.url, transport=Meddling(lose_the_first_answer)).delete_series(series)
    assert statuses == [204, 404]


def test_fields_from_a_newer_service_are_tolerated(stack):
    def add_a_field(request, response):
        if not response.content:
            return response
        return httpx2.Response(response.status_code, json=json.loads(response.content) | {"new": 1})

    with Client(stack.url, transport=Meddling(add_a_field)) as client:
        assert client.markov_order(SMALL).new == 1


def test_no_server_is_a_clear_error(pauses):
    def refuse(request):
        raise httpx2.ConnectError("refused")

    client = Client("127.0.0.1:9", transport=httpx2.MockTransport(refuse))
    with pytest.raises(lagsift.ConnectionFailed, match="lagsift serve"):
        client.job("any")


def test_the_async_client_gives_what_the_blocking_one_does(stack, client):
    async def main():
        async with AsyncClient(stack.url) as other:
            results = await asyncio.gather(*(other.markov_order(SMALL, lead=n) for n in (1, 2)))
            # The blocking client works inside a running loop, as in a notebook.
            assert results == [client.markov_order(SMALL, lead=n) for n in (1, 2)]
            assert next(client.jobs()).id == (await anext(other.jobs())).id

    asyncio.run(main())


def test_cancelling_the_task_cancels_the_job(stack, client):
    polling = asyncio.Event()

    class Watching(httpx2.AsyncHTTPTransport):
        async def handle_async_request(self, request):
            if "prefer" in request.headers:
                polling.set()
            return await super().handle_async_request(request)

    async def main():
        async with AsyncClient(stack.url, transport=Watching()) as other:
            task = asyncio.create_task(other.markov_order(SMALL))
            await polling.wait()
            task.cancel()
            await asyncio.wait([task])

    with frozen(pool_processes(stack)):
        asyncio.run(main())
    assert next(client.jobs()).status == "canceled"
