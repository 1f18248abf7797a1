"""The tools as the Model Context Protocol offers them, over standard input and output."""

import threading
from collections.abc import Callable
from typing import Annotated, Any

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from ontoshell import __version__
from ontoshell.mcp import replies
from ontoshell.mcp.tools import Tools
from ontoshell.model.errors import OntoshellError
from ontoshell.output.records import Record
from ontoshell.output.values import json_text
from ontoshell.session.guard import Held
from ontoshell.session.session import Session

Query = Annotated[str, Field(description="One Cypher statement.")]
Parameters = Annotated[dict[str, Any] | None, Field(description="Values for its $names.")]


def serve(session: Session) -> int:
    _server(session).run("stdio")
    return 0


def _server(session: Session) -> MCPServer:
    read_only = session.options.read_only
    instructions = (
        f"Cypher on the graph '{session.graph}' ({session.engine_title}), "
        f"{'read-only' if read_only else 'with writes within limits'}. Read the schema first. Estimate what "
        "may be large. A statement that the guard holds back must be narrowed: you cannot lift the guard."
    )
    server = MCPServer("ontoshell", instructions=instructions, version=__version__, log_level="WARNING")
    tools, reply = Tools(session), _Turns(session).reply
    looks = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    writes = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)

    @server.tool(annotations=looks)
    async def schema(
        matching: Annotated[str, Field(description="Only labels and types with this in their name.")] = "",
        budget: Annotated[int, Field(ge=200, le=50_000, description="Most characters.")] = 6000,
    ) -> CallToolResult:
        """Labels and relationship types, with their counts, properties, ends and indexes."""
        return await reply(lambda: replies.schema_reply(session.schema(), matching, budget))

    @server.tool(annotations=looks)
    async def check(query: Query) -> CallToolResult:
        """Errors and findings, each with its position and any fix. It runs nothing."""
        return await reply(lambda: tools.check(query), query)

    @server.tool(annotations=looks)
    async def estimate(query: Query, parameters: Parameters = None, with_sql: bool = False) -> CallToolResult:
        """The rows, time and changes to expect, and whether the guard would let it run. It runs nothing."""
        return await reply(lambda: tools.estimate(query, parameters, with_sql=with_sql), query)

    @server.tool(annotations=looks if read_only else writes)
    async def run(
        query: Query, parameters: Parameters = None, max_rows: Annotated[int, Field(ge=1, le=1000)] = 50
    ) -> CallToolResult:
        """Run a statement, unless the guard holds it back. `cut` says what the reply leaves out."""
        return await reply(lambda: tools.run(query, parameters, max_rows), query)

    @server.tool(annotations=looks)
    async def why_empty(query: Query, parameters: Parameters = None) -> CallToolResult:
        """For a read that gives no rows: the step at which they run out, and why."""
        return await reply(lambda: tools.why_empty(query, parameters), query)

    return server


class _Turns:
    """Calls may arrive together, and the session has one connection and one set of parameters."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._queue = anyio.Lock()
        self._busy = threading.Lock()  # A cancelled call keeps it until its thread has ended.

    async def reply(self, work: Callable[[], Record | str], text: str = "") -> CallToolResult:
        async with self._queue:
            try:
                answer, failed = await anyio.to_thread.run_sync(
                    self._answer, work, text, abandon_on_cancel=True
                )
            except anyio.get_cancelled_exc_class():
                self._session.cancel()
                raise
        content = TextContent(type="text", text=answer if isinstance(answer, str) else json_text(answer))
        return CallToolResult(content=[content], is_error=failed)

    def _answer(self, work: Callable[[], Record | str], text: str) -> tuple[Record | str, bool]:
        with self._busy:
            try:
                answer = work()
            except Held as held:
                fate = "undone" if held.verdict.undone else "not run"
                return {
                    "held": f"Held back, and {fate}. Narrow the statement, or ask the server's operator.",
                    **replies.figures(held.verdict.assessment),
                    "findings": replies.findings_reply(held.verdict.holding, text),
                }, True
            except OntoshellError as error:
                return {"ok": False, "errors": [replies.error_reply(error, text)]}, True
            return answer, isinstance(answer, dict) and "errors" in answer
