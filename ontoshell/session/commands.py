"""The colon commands that the workbench, the REPL and scripts share."""

import re
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path

from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Span
from ontoshell.model.frozen import frozen
from ontoshell.model.languages import Language
from ontoshell.model.spelling import suggestion
from ontoshell.session import replies, session_commands
from ontoshell.session.guard import Verdict
from ontoshell.session.invocation import Invocation, WrongArguments, unquoted
from ontoshell.session.replies import Reply
from ontoshell.session.session import Session
from ontoshell.tuning.rules.codes import FINDING_CODES


@frozen
class Command:
    name: str
    arguments: str
    help: str
    perform: Callable[[Invocation], Reply]
    in_dry_run: bool = False  # whether a dry run obeys it

    @property
    def usage(self) -> str:
        return f"{self.name} {self.arguments}".strip()


def find_command(text: str) -> Command:
    """By the first word of `text`, in any letter case."""
    name, _ = _split(text)
    name = _ALIASES.get(name, name)
    if name in COMMANDS:
        return COMMANDS[name]
    nearest = suggestion(name, COMMANDS)
    raise StatementError(f"There is no command {name}.{nearest} :help lists them.", Span(0, len(name)))


def run_command(
    session: Session,
    text: str,
    *,
    anyway: bool = False,
    folder: Path | None = None,
    agreed: Verdict | None = None,
    password: str | None = None,
) -> Reply:
    """After `ConfirmationNeeded` and a yes, call again with `anyway`; after `Held`, with its verdict too.

    `folder` is the script's.
    """
    command = find_command(text)
    if command.name in _ONLY_FOR_CYPHER and session.language is not Language.CYPHER:
        raise StatementError(
            f"{command.name} works only on Cypher, and this is {session.language.display_name}."
        )
    _, argument = _split(text)
    try:
        return command.perform(Invocation(session, argument, anyway, folder, agreed, password))
    except WrongArguments:
        raise StatementError(f"Usage: {command.usage}") from None
    except StatementError as error:
        # A span counts from the statement, which is either the argument or not on this line at all.
        shift = text.find(argument, 1)
        error.span = Span(*(end + shift for end in error.span)) if error.span and argument else None
        raise


def command_help() -> Mapping[str, str]:
    return {name: command.help for name, command in COMMANDS.items()}


def _split(text: str) -> tuple[str, str]:
    name = re.match(r"\s*(:\??\w*)?", text)
    assert name is not None
    return (name[1] or "").lower(), text[name.end() :].strip().removesuffix(";").rstrip()


def _help(call: Invocation) -> Reply:
    topic = call.argument.lower().removesuffix("()")
    if not topic:
        return replies.Listing(("command", "does"), [(each.usage, each.help) for each in COMMANDS.values()])
    name = f":{topic.removeprefix(':')}"
    words = vocabulary(call.session.capabilities.dialect)
    pages = []
    if command := COMMANDS.get(_ALIASES.get(name, name)):
        pages.append(f"{command.usage}\n  {command.help}")
    if signature := words.signature(topic):
        pages.append(f"{signature.text}\n  {signature.help}")
    if meaning := words.keywords.get(topic.upper()):
        pages.append(f"{topic.upper()}\n  {meaning}")
    if meaning := FINDING_CODES.get(topic):
        pages.append(f"{topic}\n  {meaning}")
    if not pages:
        raise StatementError(f"'{call.argument}' is no command, function, keyword or finding.")
    return replies.Text("\n".join(pages))


def _source(call: Invocation) -> Reply:
    return replies.RunFile((call.folder or Path()) / Path(unquoted(call.argument)).expanduser())


def _history(call: Invocation) -> Reply:
    return replies.ShowHistory(call.argument)


def _format(call: Invocation) -> Reply:
    return replies.SetFormat(call.argument.lower() or None)


def _timing(call: Invocation) -> Reply:
    choices = {"on": True, "off": False, "": None}
    if call.argument.lower() not in choices:
        raise WrongArguments
    return replies.SetTiming(choices[call.argument.lower()])


def _exit(call: Invocation) -> Reply:
    if not re.fullmatch(r"[0-9]{0,3}", call.argument) or int(call.argument or 0) > 255:
        raise WrongArguments
    return replies.Exit(int(call.argument or 0))


def _lazy(module: str, name: str) -> Callable[[Invocation], Reply]:
    """Imported at first use, so that no front end waits for it to start."""
    return lambda call: getattr(import_module(f"ontoshell.session.{module}"), name)(call)


def _tuning(name: str) -> Callable[[Invocation], Reply]:
    return _lazy("tuning_commands", name)


def _changes(name: str) -> Callable[[Invocation], Reply]:
    return lambda call: getattr(import_module("ontoshell.session.change_commands"), name)(call)


def _records(name: str) -> Callable[[Invocation], Reply]:
    return _lazy("record_commands", name)


_STATEMENT = "[STATEMENT]"

COMMANDS: Mapping[str, Command] = {
    command.name: command
    for command in (
        Command(":begin", "", "Open a transaction", session_commands.begin),
        Command(":commit", "", "Commit the transaction", session_commands.commit),
        Command(":rollback", "", "Undo the transaction", session_commands.rollback),
        Command(":changes", "", "Show what the transaction has changed", _changes("changes")),
        Command(":undo", "", "Take back the last write or commit", _changes("undo")),
        Command(
            ":param",
            "[NAME => VALUE|{…}|clear]",
            "Set, list or clear parameters",
            session_commands.param,
            in_dry_run=True,
        ),
        Command(":use", "GRAPH", "Switch to another graph", session_commands.use, in_dry_run=True),
        Command(
            ":exact",
            "[on|off]",
            "Let ontoshell itself run the Cypher",
            _lazy("exact_commands", "exact"),
            in_dry_run=True,
        ),
        Command(
            ":verify", _STATEMENT, "Compare the extension with exact mode", _lazy("exact_commands", "verify")
        ),
        Command(
            ":language",
            "[cypher|typeql]",
            "Choose the query language",
            _lazy("language_command", "language"),
            in_dry_run=True,
        ),
        Command(":graphs", "[create|drop NAME]", "List, create or drop graphs", session_commands.graphs),
        Command(":schema", "", "Show labels, types, keys and indexes", session_commands.schema),
        Command(":describe", "LABEL|TYPE", "Show what its data is like", _lazy("query_commands", "describe")),
        Command(
            ":connect",
            "[DSN|@NAME]",
            "Open another database beside this one",
            _lazy("connect_command", "connect"),
            in_dry_run=True,
        ),
        Command(
            ":sessions",
            "[NAME | close NAME]",
            "List, open, switch or close sessions",
            session_commands.sessions,
        ),
        Command(":estimate", _STATEMENT, "Show rows, cost and advice", _tuning("estimate")),
        Command(":plan", _STATEMENT, "Show the plan tree", _tuning("plan")),
        Command(":sql", _STATEMENT, "Show the SQL, ready for psql", _tuning("sql")),
        Command(":wrap", _STATEMENT, "Show it inside AGE's cypher() call", _lazy("wrapping", "wrap")),
        Command(":saveplan", "FILE", "Save the last statement's plan as JSON", _tuning("save_plan")),
        Command(":profile", _STATEMENT, "Run it and show the actual plan", _tuning("profile")),
        Command(":preview", _STATEMENT, "Show a write's changes, and roll it back", _tuning("preview")),
        Command(":pin", _STATEMENT, "Keep a query to compare with", _tuning("pin")),
        Command(":compare", _STATEMENT, "Compare with the pinned query", _tuning("compare")),
        Command(
            ":whatif",
            "[build] [INDEX] [QUERY]",
            "Try the advised index, or a CREATE INDEX",
            _tuning("what_if"),
        ),
        Command(":why", _STATEMENT, "Show where an empty result lost its rows", _tuning("why")),
        Command(
            ":exec", "[write] SQL;", "Run SQL, read-only unless you agree", _lazy("exec_command", "execute")
        ),
        Command(":versions", "ID", "Show an element's history", _records("versions")),
        Command(":asof", "ID TIME", "Show an element as it was", _records("as_of")),
        Command(":similar", "ID [KEY] [COUNT]", "Show the most similar elements", _records("similar")),
        Command(":audit", "[ORDER]", "Show the audit log, slowest first", _records("audit")),
        Command(":roles", "", "List the agent roles and their limits", _records("roles")),
        Command(":set", "[NAME VALUE]", "Change or list PostgreSQL settings", session_commands.set_setting),
        Command(":reset", "[NAME]", "Undo :set", session_commands.reset_settings),
        Command(":analyze", "[LABEL]", "Refresh the planner's statistics", session_commands.analyze),
        Command(":source", "FILE", "Run a script", _source, in_dry_run=True),
        Command(":run", "NAME [{…}]", "Run a named query", _lazy("query_commands", "run"), in_dry_run=True),
        Command(
            ":queries", "[save NAME]", "List named queries, or save one", _lazy("query_commands", "queries")
        ),
        Command(":format", "[NAME]", "Choose how results are printed", _format),
        Command(":timing", "[on|off]", "Show how long statements take", _timing),
        Command(":history", "[SEARCH]", "Show past statements", _history),
        Command(":help", "[TOPIC]", "Explain a command, Cypher word or finding", _help),
        Command(":exit", "[CODE]", "Leave; so does :quit", _exit, in_dry_run=True),
    )
}

_ONLY_FOR_CYPHER = (":verify", ":pin", ":compare", ":whatif", ":why")

_ALIASES = {
    ":quit": ":exit",
    ":q": ":exit",
    ":?": ":help",
    ":params": ":param",
    ":graph": ":graphs",
    ":session": ":sessions",
    ":explain": ":plan",
    ":analyse": ":analyze",
}
