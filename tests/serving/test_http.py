import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recbole_fine.serving.requests import Request

JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def client(serving, load):
    with serving(load("FineRecPlus")) as address, httpx.Client(base_url=address, trust_env=False) as client:
        yield client


def test_the_answers_are_those_of_python(client, load):
    served, request = load("FineRecPlus"), {"history": ["i30"], "child_ages": [0.5], "explain": True}
    found, answer = client.post("/recommend", json=request).json(), served.answer(**request)
    assert found["items"] == answer.items.to_dicts() and found["removed"] == answer.removed.to_dicts() != []
    assert client.get("/similar?item=i3&k=4").json() == served.similar("i3", 4).to_dicts()
    assert client.get("/profile?item=i3").json() == served.profile(item="i3").to_dicts()
    assert client.get("/history?user=u3").json() == json.loads(served.history("u3").write_json())
    assert client.get("/items?search=number 3").json() == served.search("number 3").to_dicts()
    assert client.get("/users?search=u3").json()[0]["user_id"] == "u3"
    batch = client.post("/recommend/batch", json={"users": ["u1", "u2"], "k": 2}).json()
    assert batch == [row | {"reasons": []} for row in served.recommend_many(["u1", "u2"], k=2).to_dicts()]


def test_health_and_schema(client):
    assert client.get("/health").json() == {"status": "ok"}
    schema = client.get("/openapi.json").json()
    assert set(schema["components"]["schemas"]["OneRequest"]["properties"]) == set(Request.model_fields)
    assert {"/recommend", "/recommend/batch", "/similar", "/profile"} <= set(schema["paths"])


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("", '{"user": "nobody"}', 404, "no user 'nobody'"),
        ("", '{"user": "u1", "k": 1001}', 422, "k: Input should be less than or equal to 1000"),
        ("", '{"user": "u1", "k": 201, "explain": true}', 422, "at most 200 items with reasons"),
        ("", '{"user": "u1", "child_ages": [NaN]}', 422, "finite number"),
        ("", '{"user": "u1", "prefer": ["\\ud800"]}', 422, "Unknown attribute"),
        ("", '{"usr": "u1"}', 422, "usr: Extra inputs"),
        ("", "{}", 422, "give a user or a history"),
        ("", "{", 422, "JSON decode error"),
        pytest.param("", "[" * 100_000, 400, "parsing the body", id="nested"),
        pytest.param("", json.dumps({"history": ["i1"] * 1001}), 422, "at most 1,000 items", id="long"),
        pytest.param("", " " * 2**20 + "{}", 413, "Too Large", id="large"),
        pytest.param("", [b" " * 2**20, b"{}"], 413, "Too Large", id="large in chunks"),
        ("/batch", "{}", 422, "users: Field required"),
        pytest.param("/batch", json.dumps({"users": ["u1"] * 1001}), 422, "at most 1000", id="many"),
    ],
)
def test_a_bad_request_gets_its_cause(client, path, body, status, cause):
    response = client.post(f"/recommend{path}", content=body, headers=JSON)
    assert response.status_code == status and cause in response.text


LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
LEAVES |= st.sampled_from(["u1", "i1", "Price", "0001-01-01", "9999-12-31", 1e300])
VALUES = LEAVES | st.lists(LEAVES, max_size=1) | st.dictionaries(st.just("Price"), LEAVES)


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.dictionaries(st.sampled_from(list(Request.model_fields)), VALUES, min_size=1, max_size=2))
def test_no_request_is_a_fault_of_the_server(client, changes):
    body = json.dumps({"history": ["i2"], "k": 2, "explain": True} | changes)
    assert client.post("/recommend", content=body, headers=JSON).status_code in (200, 404, 422)


def test_clients_at_once_get_their_own_answers(client, load):
    users = [f"u{number}" for number in range(32)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda user: client.post("/recommend", json={"user": user}).json(), users))
    for user, answer in zip(users, answers, strict=True):
        expected = load("FineRecPlus").recommend(user)["item_id"].to_list()
        assert [item["item_id"] for item in answer["items"]] == expected


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("[::1]:8000", 200),
        ("shop.example", 403),
        ("127.0.0.1.shop.example", 403),
        ("[", 403),
    ],
)
def test_without_a_token_only_loopback_names_are_served(client, host, status):
    assert client.get("/history?user=u1", headers={"host": host}).status_code == status


def test_with_a_token_all_data_needs_it(serving, load):
    with (
        serving(load("ItemKNN"), "s3cret") as address,
        httpx.Client(base_url=address, trust_env=False) as client,
    ):
        right = {"authorization": "Bearer s3cret", "host": "shop.example"}
        paths = client.get("/openapi.json", headers=right).json()["paths"]
        for path, (method,) in paths.items():
            for headers in ({}, {"authorization": "Bearer s3cre"}, {"authorization": "Bearer é".encode()}):
                status = client.request(method, path, headers=headers).status_code
                assert status == (200 if path == "/health" else 401)
        assert client.get("/history?user=u1", headers=right).status_code == 200
