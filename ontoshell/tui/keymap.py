"""The keys in force once the settings have had their say, and how people spell them."""

import re
from collections.abc import Iterator, Mapping

from textual.keys import Keys, format_key

from ontoshell.model.errors import UsageError
from ontoshell.model.spelling import nearest_or_all
from ontoshell.tui.keys import BY_ID, EVERYWHERE, GROUPS, NO_KEY
from ontoshell.tui.textual_internals import character_to_key

_GROUP_OF = {key.id: group for group in GROUPS for key in group.keys}
_MODIFIERS = {"alt", "ctrl", "shift", "super"}
_NAMED_KEYS = {key.value for key in Keys}
_SPELLINGS = {"pgup": "pageup", "pgdn": "pagedown", "del": "delete", "esc": "escape"}
# What most terminals send for these.
_ALSO_ARRIVES_AS = {"ctrl+space": "ctrl+@", "ctrl+slash": "ctrl+underscore"}
_KEY_WORDS = {"underscore": "/", "pagedown": "PgDn", "pageup": "PgUp", "space": "Space", "enter": "Enter"}


class KeyNames:
    """A key that the settings give to one command is taken from any other that it would clash with."""

    def __init__(self, remapped: Mapping[str, str]) -> None:
        for name in remapped:
            if name not in BY_ID:
                raise UsageError(
                    f"The settings' [keys] has no command '{name}'; {nearest_or_all(name, BY_ID)}"
                )
        chosen = {name: list(_keys_in(text, name)) for name, text in remapped.items()}
        self._keys = {name: binding.key.split(",") for name, binding in BY_ID.items()} | chosen
        for name, wanted in chosen.items():
            taken = set(wanted) - set(BY_ID[name].key.split(","))  # Some defaults are shared on purpose.
            for other in (other for other in BY_ID if other != name and _can_clash(name, other)):
                if other in chosen and (both := taken & set(chosen[other])):
                    raise UsageError(
                        f"The settings' [keys] gives {_spelled(min(both))} to both '{name}' and '{other}'."
                    )
                self._keys[other] = [key for key in self._keys[other] if key not in taken]

    @property
    def keymap(self) -> dict[str, str]:
        """For Textual: the bindings that differ from the default."""
        joined = {name: ",".join(keys) or NO_KEY for name, keys in self._keys.items()}
        return {name: keys for name, keys in joined.items() if keys != BY_ID[name].key}

    def first(self, name: str) -> str:
        """A command that has lost its keys is still in the palette."""
        return next(self.all(name), "") or next(self.all("palette"), "")

    def all(self, name: str) -> Iterator[str]:
        yield from dict.fromkeys(_spelled(key) for key in self._keys[name] if key not in ("ctrl+@", NO_KEY))


def _can_clash(one: str, other: str) -> bool:
    groups = _GROUP_OF[one], _GROUP_OF[other]
    return groups[0] is groups[1] or any(group in EVERYWHERE for group in groups)


def _keys_in(text: str, name: str) -> Iterator[str]:
    for written in () if text == NO_KEY else text.split(","):
        *modifiers, last = re.split(r"\+(?=.)", written)
        last = character_to_key(last) if len(last) == 1 else _SPELLINGS.get(last, last)
        known = last in _NAMED_KEYS or len(format_key(last)) == 1  # such as slash
        if not (known and set(modifiers) <= _MODIFIERS):
            raise UsageError(
                f"The settings' [keys] gives '{name}' the unknown key '{written}'. "
                "Write keys like f5, ctrl+l or alt+x."
            )
        yield (key := "+".join([*sorted(modifiers), last]))
        if key in _ALSO_ARRIVES_AS:
            yield _ALSO_ARRIVES_AS[key]


def _spelled(key: str) -> str:
    *modifiers, last = key.split("+")
    word = _KEY_WORDS.get(last) or format_key(last)
    if modifiers or len(word) > 1:
        word = word[0].upper() + word[1:]
    return "+".join([*map(str.capitalize, modifiers), word])
