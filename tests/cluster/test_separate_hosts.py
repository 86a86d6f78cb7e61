"""One bad worker, on a host of its own, can neither spoil nor stop the work."""

import json
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from commands import YTRAIN
from hosts import namespaces_are_allowed, three_hosts
from ray_nodes import kill_node
from tiny_runs import training
from waiting import PATIENCE_SECONDS, wait_for

import ytrain
from ytrain.selfplay.games import trajectory

PLUGIN = """
import os
import numpy as np
import ytrain

@ytrain.register_features("fussy", columns=1)
def fussy(neighbours, sides, stones, to_move):
    if "BROKEN" in os.environ:
        raise OSError("no licence\\nfor this host")
    return np.zeros((len(stones), 1), np.float32)
"""


@pytest.fixture(scope="module")
def hosts():
    if not namespaces_are_allowed():
        pytest.skip("this needs iproute2, and leave to make namespaces")
    with three_hosts() as (head, good, bad):
        head.start_ray(0)
        good.start_ray(1)
        yield head, good, bad


def command(head, *words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*head.prefix, YTRAIN, *words], env=head.environment, **pipes)


def stop(node):
    """Stop Ray as its owner would, so that the head knows at once."""
    family = node.children(recursive=True)
    node.terminate()
    node.wait(PATIENCE_SECONDS)
    for process in family:
        kill_node(process)


def test_training_goes_on_past_other_code_no_ytrain_a_failing_plugin_and_a_cut(hosts, tmp_path):
    head, good, bad = hosts
    run, plugin, altered = tmp_path / "run", tmp_path / "fussy.py", tmp_path / "altered.py"
    plugin.write_text(PLUGIN)
    source = Path(trajectory.__file__)
    altered.write_text(source.read_text().replace("1 if won else -1", "-1 if won else 1"))
    (link,) = Path(sysconfig.get_path("purelib")).glob("__editable__*ytrain*.pth")
    options = {"cluster": "auto", "plugins": [plugin], "network.features": ["fussy"]}
    options |= {"actors": {"moves": 32, "timeout_seconds": 4}, "log_steps": 20}
    log = run / "cluster.log"

    def logged(text):
        return wait_for(lambda: log.exists() and text in log.read_text())

    bad.run(f"mount --bind {altered} {source}")
    node = bad.start_ray(1)
    with training(run, {"env": head.environment}, head.prefix, **options) as process:
        check = command(head, "cluster", "json=true")
        nodes = json.loads(check.communicate(timeout=PATIENCE_SECONDS)[0])["nodes"]
        logged(f"{bad.address} is set aside: its ytrain has other code")
        stop(node)

        bad.run(f"umount {source}; mount --bind /dev/null {link}")
        node = bad.start_ray(1)
        logged(f"{bad.address} is set aside: ytrain is not installed there")
        stop(node)

        bad.run(f"umount {link}; mount -t tmpfs none {tmp_path}")  # The hosts share no files.
        node = bad.start_ray(1, BROKEN="1")
        logged(f"{bad.address} is set aside: the feature set fussy failed at {plugin}, line 9")
        stop(node)
        before = process.row_where(lambda row: row["nodes"] == 1)
        from_bad = f"positions_per_second/{bad.address}"
        assert not any(row.get(from_bad) for row in ytrain.read_metrics(run))

        bad.start_ray(1)
        process.row_where(lambda row: row.get(from_bad))
        bad.set_link("down")
        try:
            logged(f"Replacing a worker on {bad.address}: it gave no answer")
            process.row_where(lambda row: row.get(f"positions_per_second/{good.address}"))
            process.send_signal(signal.SIGTERM)
            code, _, errors = process.finish()
        finally:
            bad.set_link("up")

    assert [(n["address"], n["ok"]) for n in nodes] == [(h.address, h is not bad) for h in hosts]
    assert check.returncode == 1 and "other code" in nodes[2]["problem"]
    assert code == 0 and "Traceback" not in errors
    assert f"{bad.address} joined" in errors and f"{bad.address} was lost" in errors
    assert "Traceback" in log.read_text() and "for this host" in log.read_text()
    rows = ytrain.read_metrics(run)
    assert rows[-1]["games"] > before["games"] and max(row["actors_busy"] for row in rows) <= 2


MATCH = """
import json, sys, time
from pathlib import Path
import ytrain

cluster, victim, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])

class Waiter:
    # No game can end before the victim has begun one and has then been cut off.
    def choose(self, position):
        if cluster != "inline":
            import ray
            if ray.util.get_node_ip_address() == victim:
                (folder / "begun").touch()
            while not (folder / "cut").exists():
                time.sleep(0.1)
        return int(position.legal[0])

match = ytrain.play_match(Waiter(), "random", "hex:4", 6, openings="random", cluster=cluster)
print(json.dumps(match.as_dict() | {"seconds_per_move": None}))
"""


def test_a_match_gives_the_same_games_when_a_link_is_cut(hosts, tmp_path):
    head, _, bad = hosts

    def play(cluster):
        words = [*head.prefix, sys.executable, "-c", MATCH, cluster, bad.address, tmp_path]
        return subprocess.Popen(words, env=head.environment, stdout=subprocess.PIPE)

    if not bad.runs_ray:
        bad.start_ray(1)
    match = play("auto")
    try:
        wait_for(lambda: (tmp_path / "begun").exists() or match.poll() is not None)
        bad.set_link("down")
        (tmp_path / "cut").touch()
        result = json.loads(match.communicate(timeout=PATIENCE_SECONDS)[0])
    finally:
        match.kill()

    assert result["games"] == 12 and result == json.loads(play("inline").communicate()[0])
