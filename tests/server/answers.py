"""Reading what the service answers."""

from prometheus_client.parser import text_string_to_metric_families


def refusal(response, status):
    """The detail of a refusal, which must be RFC 9457 problem details."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert problem.keys() == {"type", "title", "status", "detail"}
    assert problem["status"] == status
    return problem["detail"]


def metrics(client):
    """Each sample's value, by its name and then its labels' values, in the labels' order."""
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }
