import copy
import pickle
from dataclasses import FrozenInstanceError, field, replace

import pytest

from ontoshell.model.frozen import frozen
from ontoshell.model.values import Node, Path, Relationship, Temporal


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


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_values_survive_copy_and_pickle(clone):
    ann = Node(1, ("Person",), {"born": Temporal("date", "1990-01-02"), "tags": ["a"]})
    path = Path((ann, ann), (Relationship(2, "KNOWS", 1, 1, {"weight": 2.0}),))
    cloned = clone(path)
    assert cloned == path and cloned is not path
    assert clone(Empty()) == Empty()
    with pytest.raises(FrozenInstanceError):
        cloned.nodes = ()
