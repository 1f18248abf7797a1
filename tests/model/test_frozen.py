from dataclasses import FrozenInstanceError, field, replace

import pytest

from ontoshell.model.frozen import frozen


@frozen
class Login:
    user: str
    password: str = field(default="", repr=False)
    tries: int = field(default=0, compare=False)


@frozen
class Roles(Login):
    roles: list = field(default_factory=list)


@frozen
class Empty:
    pass


def test_equality_is_by_class_and_compared_fields():
    assert Login("a", tries=1) == Login("a", "", 2)
    assert len({Login("a"), Login("a", tries=3), Login("b"), Empty(), Empty()}) == 3
    assert Login("a") != Roles("a")
    assert Roles("a", roles=["x"]) != Roles("a")


def test_each_instance_gets_its_own_default():
    assert Roles("a").roles == []
    assert Roles("a").roles is not Roles("a").roles


def test_a_hidden_field_stays_out_of_the_repr():
    assert repr(Roles("a", "secret")) == "Roles(user='a', tries=0, roles=[])"


def test_only_replace_changes_a_field():
    login = Login("a")
    with pytest.raises(FrozenInstanceError):
        login.user = "b"
    assert (login.user, replace(login, user="b").user) == ("a", "b")
