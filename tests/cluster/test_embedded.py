"""`cluster=local`, the default."""

import json
import os
import signal
from ipaddress import ip_address

from tiny_runs import actors_under, is_alive, training
from waiting import wait_for

from ytrain.metrics import read_metrics


def addresses(processes):
    """Where these processes listen, and what they are connected to."""
    found = set()
    for process in filter(is_alive, processes):
        for connection in process.net_connections():
            found |= {ip_address(end.ip) for end in (connection.laddr, connection.raddr) if end}
    return {getattr(address, "ipv4_mapped", None) or address for address in found}


def test_a_local_run_stays_private_outlives_a_hung_actor_and_stops_cleanly(tmp_path):
    home, folder = tmp_path / "home", tmp_path / "run"
    home.mkdir()
    for name in ("eval", "ytrain", "numba"):  # the user's own files, in the working folder
        (tmp_path / f"{name}.py").write_text("raise SystemExit('not this one')")
    popen = {"cwd": tmp_path, "env": {**os.environ, "HOME": str(home)}}
    options = {"cluster": "local", "json": True, "replay": {"reuse": 4}}
    options["selfplay.leaning"] = 1  # no cheap moves, so every position counts in full below
    actors = {"count": 2, "moves": 32, "timeout_seconds": 3}

    with training(folder, popen, actors=actors, **options) as run:
        run.row_where(lambda row: row["actors"] == 2 and row["step"] > 200)
        hung = wait_for(lambda: [a for a in actors_under(run) if "play" in "".join(a.cmdline())])[0]
        hung.suspend()
        run.row_where(lambda row: row["actors_replaced"] and row["actors"] == 2)
        family = run.children(recursive=True)
        used = addresses([run, *family])
        os.killpg(run.pid, signal.SIGINT)
        code, out, errors = run.finish()

    assert code == 0 and "gave no answer" in errors and "Traceback" not in errors
    rows = read_metrics(folder)
    assert json.loads(out)["step"] == rows[-1]["step"]
    wait_for(lambda: not any(map(is_alive, [hung, *family])))
    assert used and all(address.is_loopback for address in used)
    assert {path.name for path in home.iterdir()} <= {
        ".cache",
        ".config",
    }  # Matplotlib makes the second.
    # The learner never passes the cap, and self-play is never more than its queues ahead: five
    # tasks, and the unfinished games that a task may bring to an end.
    for row in rows:
        ahead = row["positions"] - row["step"] * 16 / 4
        assert 0 <= ahead <= 5 * 32 + 2 * 4 * 28 + 50


def test_kill_9_leaves_no_process_and_no_temporary_folder(tmp_path):
    with training(tmp_path, cluster="local", actors={"count": 1}, wandb={"mode": "offline"}) as run:
        run.row_where(lambda _: True)
        family = run.children(recursive=True)
        [home] = [child.environ()["HOME"] for child in family if child.name() == "raylet"]
        run.kill()

    wait_for(lambda: not any(map(is_alive, family)))
    assert not os.path.exists(home)
