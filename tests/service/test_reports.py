import os
import signal
import subprocess
import sys
import termios

import numpy as np
import pytest

from lagsift import Forecast, LagSelection
from tests.service.support import ALL_PAIRS, ENDLESS, SMALL, WAIT, assert_problem, until


def test_the_route_gives_a_page_that_may_load_nothing(http, client):
    job = client.submit({"<b>load</b>": SMALL}, LagSelection())
    page = http.get(f"/v1/jobs/{job.id}/report", headers=WAIT)
    assert page.headers["content-type"] == "text/html; charset=utf-8"
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert page.text.index("depends on &lt;b&gt;load&lt;/b&gt; ") < page.text.index("<svg")
    assert "<b>load" not in page.text
    assert "://" not in page.text


def test_the_sdk_fetches_it_after_the_series_is_gone(client):
    page = client.submit(SMALL, Forecast(horizon=3)).report()
    assert ">observed</text>" in page


def test_no_result_means_no_report(http, client):
    job = client.submit(ENDLESS, ALL_PAIRS)
    job.cancel()
    assert_problem(http.get(f"/v1/jobs/{job.id}/report"), 409, "no_result", "canceled")
    assert_problem(http.get("/v1/jobs/job_0/report"), 404)


@pytest.mark.parametrize("progress", [False, True])
def test_the_sdk_shows_a_bar_only_on_request(client, capsys, progress):
    client.optimal_embedding(ENDLESS[:5000], progress=progress)
    out, bar = capsys.readouterr()
    assert not out
    assert ("optimal_embedding 100%" in bar) == bool(bar) == progress


def test_on_a_terminal_the_command_shows_a_bar_and_ctrl_c_cancels(stack, client, tmp_path):
    np.save(tmp_path / "long.npy", ENDLESS)
    words = ["analyze", tmp_path / "long.npy", "--kind=optimal_embedding", "--pairs=all"]
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    command = [sys.executable, "-m", "lagsift_cli", *words]
    environment = os.environ | {"LAGSIFT_URL": stack.url}
    with subprocess.Popen(command, stderr=terminal, env=environment) as analyze:
        until(lambda: b"running" in os.read(screen, 4096))
        analyze.send_signal(signal.SIGINT)
        assert analyze.wait() == 130
    assert next(client.jobs()).status == "canceled"
    os.close(screen)
    os.close(terminal)
