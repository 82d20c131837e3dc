"""The app behind a proxy, and with a file that would fill memory."""

import pytest

from tests.app.conftest import browser_at
from tests.tables import bombs

EXAMPLE = {"example": "1"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost", "Origin": "http://localhost:8443"}, 303),
        ({"Origin": "https://plans.test", "Sec-Fetch-Site": "same-origin"}, 303),
        ({"Host": "localhost:8443", "Origin": "http://localhost:3000"}, 403),
        ({"Host": "localhost", "Origin": "http://other.test:8443"}, 403),
        (
            {"Host": "localhost", "Origin": "http://localhost:81", "Sec-Fetch-Site": "same-site"},
            403,
        ),
    ],
    ids=str,
)
def test_an_upload_through_a_proxy(client, headers, status):
    answer = client.post("/", data=EXAMPLE, headers=headers, follow_redirects=False)
    assert answer.status_code == status


def test_one_users_file_does_not_end_anothers_plan(app, client):
    plan = client.post("/", data=EXAMPLE).url
    with browser_at(app) as other:
        refused = other.post("/", files={"exports": ("far.xlsx", bombs.far_cell())}).url
        other.get(f"{refused}/csv")  # Waits for the work to end.
        assert "unpacks to more than can be read safely" in other.get(refused).text
    assert client.get(f"{plan}/csv").status_code == 200
