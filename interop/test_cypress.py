"""The official Python client against Cypress, master transactions and access control."""

import pytest
from yt.wrapper import YtResponseError


def test_tree(client):
    client.mkdir("//home/app/a", recursive=True)
    client.set("//home/app/a/n", 1)
    client.set_attribute("//home/app/a", "team", {"name": "search"})
    client.copy("//home/app/a", "//home/app/b")
    client.move("//home/app/b", "//home/app/c")
    client.link("//home/app/c", "//home/app/current")

    assert client.get("//home/app/current") == {"n": 1}
    assert client.get_attribute("//home/app/current", "team") == {"name": "search"}
    assert client.list("//home/app", sort=True) == ["a", "c", "current"]
    assert sorted(client.search("//home/app", node_type="int64_node")) == ["//home/app/a/n", "//home/app/c/n"]
    with pytest.raises(YtResponseError) as missing:
        client.get("//home/app/b")
    assert missing.value.is_resolve_error()
    client.remove("//home/app", recursive=True)
    assert not client.exists("//home/app")


def test_transaction_and_lock(client, miniyt):
    outside = miniyt.client()
    client.set("//tmp/n", 0)
    with client.Transaction(attributes={"title": "holder"}):
        client.lock("//tmp/n", waitable=True, wait_for=5000)
        with client.Transaction():
            client.set("//tmp/n", 1)
        assert outside.get("//tmp/n") == 0
        with pytest.raises(YtResponseError) as conflict:
            outside.set("//tmp/n", 2)
        assert conflict.value.find_matching_error(402).attributes["winner_transaction"]["title"] == "holder"
    assert outside.get("//tmp/n") == 1


def test_subjects(client):
    user = client.create("user", attributes={"name": "robot"})
    assert client.get(f"#{user}/@name") == "robot"
    assert client.check_permission("robot", "write", "//home")["action"] == "deny"
    client.add_member("robot", "admins")
    assert client.check_permission("robot", "write", "//home")["subject_name"] == "admins"
