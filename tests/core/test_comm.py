"""The sidebar's comm, spoken by hand."""

import json
import queue

import pytest
from harness import Kernel

pytestmark = [pytest.mark.oldest, pytest.mark.newest, pytest.mark.colab]


def is_a_reply(data):
    return "id" in data.get("content", data)


def ask(kernel, data, kind="comm_msg", comm="c", **more):
    client = kernel.client
    client.shell_channel.send(client.session.msg(kind, {"comm_id": comm, "data": data, **more}))
    while kind == "comm_msg":
        message = client.get_iopub_msg(timeout=60)
        if message["msg_type"] == "comm_msg" and is_a_reply(message["content"]["data"]):
            return message["content"]["data"]
    return None


def test_a_malformed_message_gets_an_error_and_changes_nothing(kernel):
    kernel.cells("x = watch('x', jnp.ones(3))", "watch('o', jnp.ones(4))", "1 / 0  # raises")
    ask(kernel, {}, "comm_open", target_name="jupyter_arraymem")
    for message in [
        [],
        {},
        {"action": ["free"]},
        {"action": "eval"},
        {"action": "free", "targets": "Out[3]", "confirmed": ["Out[3]"]},
        {"action": "free", "confirmed": True},
        {"action": "free", "targets": ["x"], "confirmed": ["x"]},
        {"action": "why", "target": "watched.clear()"},
        {"action": "page", "query": {"open": [["x", -1]]}},
        {"action": "page", "query": {"sort": "up"}},
        {"action": "page", "query": {"details": ["x"]}},
        {"action": "page", "query": {"details": [{"root": "x", "by": "colour"}]}},
    ]:
        assert "failed" not in ask(kernel, message)["error"]
    assert kernel.alive() == {"x", "o"}
    assert kernel.value("type(sys.last_value).__name__") == "ZeroDivisionError"


def test_a_page_stays_small_and_old_comms_are_closed(kernel):
    kernel.run("many = [np.ones(1) for _ in range(20_000)]\n%config ArrayMem.time_limit = 100")
    for number in range(12):
        ask(kernel, {}, "comm_open", f"c{number}", target_name="jupyter_arraymem")
    reply = ask(kernel, {"id": 1, "action": "page", "query": {"open": [["many", 3]]}}, comm="c11")
    assert reply["result"]["groups"][0]["rows"][0]["paging"]["total"] == 20_000
    assert len(json.dumps(reply)) < 10_000
    assert kernel.value("len(get_ipython().kernel.comm_manager.comms)") == 8


def test_the_widget_answers_and_frees(kernel):
    kernel.cells("watch('o', jnp.ones(256))", "%live_arrays")
    shown = [output["data"] for output in kernel.sent("display_data")]
    assert "Out[2]" in shown[0]["text/html"]
    widget = shown[1]["application/vnd.jupyter.widget-view+json"]["model_id"]

    def request(**content):
        return ask(kernel, {"method": "custom", "content": content}, comm=widget)["content"]

    assert request(action="page")["result"]["releasable"] == "1.0 KiB"
    assert request(action="free", confirmed=["Out[2]"])["result"]["nbytes"] == 1024
    assert not kernel.alive()


def test_a_report_is_current_after_its_cell_only_if_it_came_last(kernel):
    def revision_of_a_report(cell):
        kernel.run(cell)
        [*_, widget] = kernel.sent("comm_open")
        return widget["data"]["state"]["start"]["page"]["moment"]["revision"]

    now = "get_ipython().meta['arraymem_notebook'].clock.now().revision"
    assert revision_of_a_report("a = np.ones(1)\n%live_arrays") == kernel.value(now)
    assert revision_of_a_report("%live_arrays\ndel a") != kernel.value(now)


def news_of(kernel, code, metadata):
    client = kernel.client
    request = {"code": code, "silent": False, "store_history": True, "user_expressions": {}}
    client.shell_channel.send(client.session.msg("execute_request", request, metadata=metadata))
    news = []
    while True:
        message = client.get_iopub_msg(timeout=60)
        if message["msg_type"] == "comm_msg":
            news.append(message["content"]["data"])
            (kernel.directory / "heard").touch()
        elif message["content"].get("execution_state") == "idle":
            return news


def test_unasked_only_a_long_cell_of_a_page_is_sent_and_nothing_follows_its_end():
    with Kernel() as kernel:
        kernel.run("import os, time")
        assert news_of(kernel, "time.sleep(2.5)", {}) == []
        wait = "while not os.path.exists('heard'): time.sleep(0.01)"
        first, *_, last = news_of(kernel, wait, {"cellId": "a"})
        assert first["seconds"] >= 2
        assert (first["moment"]["cell"], first["gauges"][-1]["device"]) == (3, "cpu:0")
        assert [bar["cell"] for bar in first["cells"]] == [1, 2]
        assert not last["moment"]["running"]
        with pytest.raises(queue.Empty):
            kernel.client.get_iopub_msg(timeout=0.5)
