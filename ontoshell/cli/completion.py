"""`ontoshell completion SHELL`: a script made from the argument parser, so the two can't drift apart."""

import argparse

import shtab

_FILES = ("FILE", "FILE.json", "SUITE.toml")


def completion_script(parser: argparse.ArgumentParser, shell: str) -> str:
    _mark_paths(parser)
    return str(shtab.complete(parser, shell))


def _mark_paths(parser: argparse.ArgumentParser) -> None:
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                _mark_paths(command)
        elif action.metavar in (*_FILES, "DIR"):
            vars(action)["complete"] = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE
        elif not action.option_strings and not action.choices:
            # For a bare positional zsh would show a message, and then only list the options that match.
            vars(action)["complete"] = {"zsh": "()"}
