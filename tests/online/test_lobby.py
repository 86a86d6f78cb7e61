import pytest

from ytrain import WHITE

CONTROL = {"minutes": 3, "increment": 2}


@pytest.fixture
def offer(url, visit):
    """An offer's owner, a reader of the lobby who has seen it appear, and its game."""
    owner, reader = visit(url), visit(url)
    reader.send("lobby")
    reader.expect("offers", offers=[])
    game = owner.create("bent:9", listed=True, control=CONTROL)
    reader.expect("offers")
    return owner, reader, game


def test_an_offer_is_listed_with_its_terms_and_an_invitation_is_not(url, visit, offer):
    _, reader, game = offer
    visit(url).create()

    reader.send("lobby")

    terms = {"board": "bent:9", "cells": 93, "control": CONTROL, "pie": True, "colour": WHITE}
    assert reader.expect("offers")["offers"] == [{"game": game, "name": "Ann", **terms}]


def test_an_offer_goes_when_it_is_taken(url, visit, offer):
    owner, reader, game = offer

    assert visit(url).join(game) == WHITE

    reader.expect("offers", offers=[])
    assert owner.refused("withdraw") == "started"


def test_an_offer_can_be_withdrawn(offer):
    owner, reader, game = offer

    owner.send("withdraw")

    owner.expect("closed", game=game)
    reader.expect("offers", offers=[])
    assert reader.refused("join", game=game, token=reader.token) == "no_game"


def test_an_offer_goes_with_its_owner_and_returns_after_a_reload(url, visit, offer):
    owner, reader, game = offer

    owner.socket.close()
    reader.expect("offers", offers=[])
    assert reader.refused("join", game=game, token=reader.token) == "no_game"

    visit(url, owner.token).join(game)
    assert [entry["game"] for entry in reader.expect("offers")["offers"]] == [game]


def test_taking_an_offer_unlists_your_own(url, visit, offer):
    owner, reader, _ = offer

    owner.join(visit(url).create(listed=True))

    reader.expect("offers", offers=[])
