import httpx
import pytest
from online_clients import SMALL_SITE, running

FILES = SMALL_SITE | {
    "assets/main-1a2b.js": b"export {};" * 500,
    "assets/runtime-3c4d.wasm": b"\0asm",
    "model.onnx": b"\x08\x09",
}


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    database = tmp_path_factory.mktemp("page") / "games"
    with (
        running(database, FILES, proxy="https://example.org/y") as url,
        httpx.Client(base_url=url, trust_env=False) as client,
    ):
        yield client.get


def test_each_file_has_the_type_that_browsers_insist_on(get):
    assert get("/?board=bent:9").headers["content-type"] == "text/html; charset=utf-8"
    assert get("/assets/main-1a2b.js").headers["content-type"].startswith("text/javascript")
    assert get("/assets/runtime-3c4d.wasm").headers["content-type"] == "application/wasm"
    assert get("/model.onnx").content == FILES["model.onnx"]


@pytest.mark.parametrize(
    ("accepted", "encoding"),
    [("gzip, br", "gzip"), ("gzip;q=0.5", "gzip"), ("identity", None), ("gzip;q=0, br", None)],
)
def test_files_are_compressed_for_those_who_accept_it(get, accepted, encoding):
    response = get("/assets/main-1a2b.js", headers={"Accept-Encoding": accepted})

    assert response.headers.get("content-encoding") == encoding
    assert response.content == FILES["assets/main-1a2b.js"]


def test_the_model_is_checked_on_every_visit_and_hashed_assets_never(get):
    model = get("/model.onnx").headers

    assert model["cache-control"] == "no-cache"
    assert get("/model.onnx", headers={"If-None-Match": model["etag"]}).status_code == 304
    assert get("/", headers={"If-None-Match": model["etag"]}).status_code == 200
    assert "immutable" in get("/assets/main-1a2b.js").headers["cache-control"]


def test_the_policy_allows_webassembly_but_no_inline_script_or_other_host(get):
    policy = get("/").headers["content-security-policy"].split("; ")

    assert {"default-src 'self'", "script-src 'self' 'wasm-unsafe-eval'"} <= set(policy)


@pytest.mark.parametrize("path", ["/missing", "/assets/", "/%2e%2e/cli.py", "/games"])
def test_nothing_but_the_site_is_served(get, path):
    assert get(path).status_code == 404


def test_the_site_is_also_under_the_proxys_path(get):
    assert get("/y/model.onnx").content == FILES["model.onnx"]
    assert get("/y?game=abc").headers["location"] == "/y/?game=abc"
