"""A property's commonest values, for completion. Asking never waits for the server."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from ontoshell.cypher.completion import Suggestion
from ontoshell.cypher.text import literal
from ontoshell.cypher.value_completion import WantedValue
from ontoshell.model.schema import Schema
from ontoshell.session.session import Session
from ontoshell.tui.background import start_thread
from ontoshell.tuning.tools.describing import Description, describe

_KEPT_SECONDS = 60
_LONGEST_OFFERED = 200


class CommonValues:
    def __init__(self, session: Session, arrived: Callable[[], object]) -> None:
        """`arrived` is called from a thread, once a sample that was missing is there."""
        self._session, self._arrived = session, arrived
        self._samples: dict[tuple[str, str, bool], tuple[float, Future[Description]]] = {}

    def matching(self, wanted: WantedValue, typed: str, schema: Schema) -> Sequence[Suggestion]:
        description = self._description(wanted, schema)
        summaries = description.properties if description else ()
        summary = next((each for each in summaries if each.key == wanted.key), None)
        if description is None or summary is None:
            return ()
        start, items = typed.lstrip("'\"").casefold(), []
        for value, count in summary.commonest:
            text, quoted = literal(value), isinstance(value, str)
            fits = (value if isinstance(value, str) else text).casefold().startswith(start)
            if fits and (quoted or typed[:1] not in ("'", '"')) and len(text) <= _LONGEST_OFFERED:
                share = f"{count / description.sampled:.0%} of them" if count > 1 else "rare"
                items.append(Suggestion(text, "value", share))
        return items

    def _description(self, wanted: WantedValue, schema: Schema) -> Description | None:
        session, graph = self._session, self._session.graph
        if session.options.role:  # The connection that looks things up doesn't have the role's limits.
            return None

        def sample() -> Description:
            return session.look(
                lambda engine, _: describe(
                    engine, graph, schema, wanted.owner, nodes=wanted.of_node, degrees=False
                )
            )

        key = graph, wanted.owner, wanted.of_node
        if key not in self._samples or time.monotonic() - self._samples[key][0] > _KEPT_SECONDS:
            self._samples[key] = time.monotonic(), start_thread(sample)
            self._samples[key][1].add_done_callback(lambda _: self._arrived())
        future = self._samples[key][1]
        return future.result() if future.done() and not future.exception() else None
