"""The commands that serve another program over standard input and output: `mcp` and `lsp`."""

from argparse import Namespace
from functools import partial
from importlib.util import find_spec

from ontoshell.cli.codes import require_known_codes
from ontoshell.cli.opening import first_session
from ontoshell.config.settings import Settings
from ontoshell.model.errors import UsageError
from ontoshell.session.options import SessionOptions

_AGENT_TIMEOUT_SECONDS = 30


def run_mcp(arguments: Namespace, settings: Settings) -> int:
    _require_extra("mcp", "mcp")
    from ontoshell.mcp.server import serve

    dsn = arguments.dsn
    named_timeout = settings.connection(dsn[1:]).timeout if dsn.startswith("@") else None
    options = SessionOptions(
        graph=arguments.graph,
        read_only=not arguments.allow_writes,
        timeout=arguments.timeout or named_timeout or _AGENT_TIMEOUT_SECONDS,
        role=arguments.role,
        allow=tuple(arguments.allow),
        exact=arguments.exact,
        interactive=True,  # An agent is held wherever a person would be asked.
    )
    with first_session(dsn, settings, options, may_ask=False, engine=arguments.engine) as session:
        return serve(session)


def run_lsp(arguments: Namespace, settings: Settings) -> int:
    _require_extra("lsp", "pygls")
    from ontoshell.lsp.server import serve

    require_known_codes(arguments.allow)
    if arguments.dsn is None:
        if arguments.graph or arguments.engine:
            raise UsageError(f"--{'graph' if arguments.graph else 'engine'} needs --dsn.")
        return serve(None, arguments.allow)
    options = SessionOptions(graph=arguments.graph, read_only=True, exact=arguments.exact)
    opening = partial(first_session, arguments.dsn, settings, options, may_ask=False, engine=arguments.engine)
    return serve(opening, arguments.allow)


def _require_extra(command: str, package: str) -> None:
    if find_spec(package) is None:
        raise UsageError(
            f"`ontoshell {command}` needs the package {package}. Install ontoshell with its extra, "
            f"ontoshell[{command}], or run `pip install {package}` in its environment."
        )
