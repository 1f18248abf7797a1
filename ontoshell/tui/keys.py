"""Every key of the workbench, once. The key bar, F1, the palette and the keymap all read these tables.

A binding's id is what the settings remap, so ids are public. The default keys all arrive through tmux.
"""

from textual.binding import Binding, BindingType
from textual.widget import Widget

from ontoshell.model.frozen import frozen

NO_KEY = "none"  # Textual takes an empty list of keys to mean the default ones


@frozen
class Group:
    title: str
    about: str  # the opening of the group's F1 help
    keys: tuple[Binding, ...]

    @property
    def bindings(self) -> list[BindingType]:
        return list(self.keys)


def _key(name: str, keys: str, label: str, does: str, action: str = "", *, priority: bool = False) -> Binding:
    """`label` is for the key bar and `does` for help and the palette. The action is named after the id."""
    action = action or name.rpartition(".")[2].replace("-", "_")
    return Binding(keys, action, label, tooltip=does, id=name, priority=priority)


def _anywhere(name: str, keys: str, label: str, does: str, action: str = "") -> Binding:
    return _key(name, keys, label, does, action, priority=True)


RUNNING = Group(
    "Running",
    "A statement is checked and estimated as you type. One with a warning is held back until you say so.",
    (
        _anywhere("run", "f5,ctrl+r,ctrl+enter,alt+enter", "Run", "Run the statement or the selection"),
        _anywhere("run-all", "shift+f5,alt+a", "Run all", "Run every statement in the editor"),
        _anywhere("run-exact", "shift+f4", "Run exact", "Run the statement in exact mode"),
        _anywhere("cancel", "ctrl+c", "Cancel", "Cancel the running statement"),
        _anywhere("begin", "alt+s", "Begin", "Begin a transaction", "command(':begin')"),
        _anywhere("commit", "alt+c", "Commit", "Commit the transaction", "command(':commit')"),
        _anywhere("rollback", "alt+r", "Roll back", "Roll the transaction back"),
        _anywhere("changes", "shift+f8", "Changes", "Show the transaction's changes", "command(':changes')"),
        _anywhere("undo-write", "alt+u", "Undo write", "Undo the last write or commit", "command(':undo')"),
    ),
)

TUNING_LOOP = Group(
    "Tuning",
    "These work on the statement under the cursor. Whatever they write is rolled back.",
    (
        _anywhere("fix", "f4", "Fix", "Apply the fix of a finding"),
        _anywhere("profile", "f6", "Profile", "Profile: actual rows, time and pages", "tune(':profile')"),
        _anywhere("preview", "alt+v", "Preview", "Preview a write's changes", "tune(':preview')"),
        _anywhere("verify", "shift+f6", "Verify", "Compare the extension with exact mode", "tune(':verify')"),
        _anywhere("pin", "alt+p", "Pin", "Pin the statement, to compare it later", "tune(':pin')"),
        _anywhere(
            "compare", "alt+m", "Compare", "Compare the statement with the pinned one", "tune(':compare')"
        ),
        _anywhere("what-if", "alt+i", "What if", "What if the advised index existed?", "tune(':whatif')"),
        _anywhere("why-empty", "alt+y", "Why empty?", "Why is the result empty?", "tune(':why')"),
        _anywhere("copy-sql", "alt+q", "Copy SQL", "Copy the SQL with its parameters, for psql"),
        _anywhere(
            "copy-wrapper", "alt+shift+q", "Copy wrapper", "Copy the statement inside AGE's cypher() call"
        ),
        _anywhere("save-plan", "alt+j", "Save plan", "Save the raw plan as JSON"),
    ),
)

PANES = Group(
    "Panes and files",
    "Tab and Shift+Tab also move between panes, and Esc goes back to the editor.",
    (
        _anywhere("focus-editor", "f2", "Editor", "Go to the editor", "go('editor')"),
        _anywhere("focus-results", "f3", "Results", "Go to the results", "go('results')"),
        _anywhere("focus-tuning", "f7", "Plan", "Go to the findings and the plan", "go('tuning')"),
        _anywhere("focus-schema", "f9", "Schema", "Go to the schema browser", "go('schema')"),
        _anywhere("focus-parameters", "f12,alt+e", "Parameters", "Go to the parameters", "go('parameters')"),
        _anywhere("zoom", "f10,alt+z", "Zoom", "Let this pane fill the screen, or undo that"),
        _anywhere("connect", "alt+d", "Connect", "Open a tab on another database"),
        _anywhere("draw-schema", "alt+g", "Draw schema", "Draw the schema as a diagram"),
        _anywhere("describe", "alt+k", "Describe", "Describe the data of a label or a type"),
        _anywhere("history", "f8", "History", "Search the history"),
        _anywhere("queries", "alt+o", "Queries", "Run or edit a named query"),
        _anywhere("name-query", "alt+shift+o", "Name query", "Keep the statement as a named query"),
        _anywhere("open", "ctrl+o", "Open", "Open a file"),
        _anywhere("import", "alt+shift+i", "Import", "Import a CSV or JSON file"),
        _anywhere("save", "ctrl+s", "Save", "Save the editor's text"),
        _anywhere(
            "save-as", "alt+shift+s", "Save as", "Save the editor's text under another name", "save(True)"
        ),
    ),
)

OVERSIGHT = Group(
    "Audit log and roles",
    "Ontological keeps these. They are in the command palette, and have no key unless the settings give one.",
    (
        *(
            _anywhere(
                f"audit-{order}",
                NO_KEY,
                "Audit",
                f"Audit log: the {order} statements",
                f"command(':audit {order}')",
            )
            for order in ("slowest", "commonest", "failed", "latest")
        ),
        _anywhere("roles", NO_KEY, "Roles", "List the agent roles and their limits", "command(':roles')"),
    ),
)

TABS = Group(
    "Tabs",
    "Each tab has its own connection, transaction, graph, parameters, editor and results.",
    (
        _anywhere("new-tab", "ctrl+n", "New tab", "Open a tab with a new session"),
        _anywhere("next-tab", "ctrl+t,ctrl+pagedown", "Next tab", "Go to the next tab", "step_tab(1)"),
        _anywhere(
            "previous-tab", "alt+t,ctrl+pageup", "Previous tab", "Go to the previous tab", "step_tab(-1)"
        ),
        _anywhere("close-tab", "alt+w", "Close tab", "Close this tab"),
    ),
)

APPLICATION = Group(
    "Application",
    "The command palette lists every command by name, and the themes.",
    (
        _anywhere("help", "f1", "Help", "Show help for this pane, and every key"),
        _anywhere("palette", "ctrl+p", "Commands", "Open the command palette"),
        _anywhere("quit", "ctrl+q", "Quit", "Quit"),
    ),
)

EDITOR = Group(
    "Editor",
    "End statements with ; and start a colon command, such as :param or :help, on a line of its own. "
    "Tab accepts a completion; so does Enter, once you have moved to one. "
    "Ctrl+Z and Ctrl+Y undo and redo, and Ctrl+X, Ctrl+C and Ctrl+V cut, copy and paste.",
    (
        _key("editor.complete", "ctrl+space,ctrl+@", "Complete", "Show completions"),
        _key(
            "editor.comment", "ctrl+underscore,ctrl+slash", "Comment", "Comment the lines, or uncomment them"
        ),
        _key("editor.format", "alt+l", "Format", "Format the statement or the selection", priority=True),
        _key("editor.rename", "alt+n", "Rename", "Rename the variable under the cursor", priority=True),
        _key("editor.find", "ctrl+f", "Find", "Find text"),
        _key("editor.find-next", "ctrl+g", "Find next", "Find the next match"),
        _key("editor.find-replace", "alt+h", "Replace", "Find and replace", priority=True),
        _key("editor.other-bracket", "ctrl+right_square_bracket", "Bracket", "Go to the matching bracket"),
        _key("editor.top", "ctrl+home", "Top", "Go to the start of the text"),
        _key("editor.bottom", "ctrl+end", "Bottom", "Go to the end of the text"),
        _key("editor.external", "alt+x", "$EDITOR", "Edit the text in $VISUAL or $EDITOR", priority=True),
        _key("editor.select-all", "ctrl+a", "Select all", "Select all the text"),
    ),
)

GRID = Group(
    "Results",
    "Arrows move, and select with Shift. Sorting, searching, copying and exporting work on the rows that "
    "were fetched. Copying uses the terminal's clipboard, so it works over SSH. "
    "History needs Ontological.",
    (
        _key("results.inspect", "enter", "Inspect", "Inspect the cell"),
        _key("results.sort", "s", "Sort", "Sort by this column: up, down, then not at all"),
        _key("results.search", "slash,ctrl+f", "Search", "Show only the rows that hold some text"),
        _key("results.copy", "c,ctrl+c", "Copy", "Copy the cell or the selection"),
        _key("results.export", "e", "Export", "Export as CSV, JSON, Markdown or a diagram"),
        _key("results.diagram", "d", "Diagram", "Draw the nodes and relationships", "view('diagram')"),
        _key("results.graph", "g", "Tree", "Show the paths and nodes as a tree", "view('tree')"),
        _key(
            "results.spread",
            "p",
            "Properties",
            "Spread a node's or a map's properties into columns, or undo that",
        ),
        _key("results.chart", "b", "Bars", "Chart this column of numbers", "view('chart')"),
        _key("results.copy-all", "a", "Copy all", "Copy all rows, with the header"),
        _key("results.versions", "h", "History", "Show this element's history", "record(':versions')"),
        _key("results.as-of", "t", "As of", "Show this element as it was at a past time", "record(':asof')"),
        _key(
            "results.similar", "m", "Similar", "Show the elements most similar to this", "record(':similar')"
        ),
        _key("results.open", "o", "Open", "Open the row's statement in the editor, with its plan"),
    ),
)

REPORTS = Group(
    "Several results",
    "After a run of several statements, the last results are all kept.",
    (
        _key("results.earlier", "left_square_bracket", "Earlier", "Show the result before", "step(-1)"),
        _key("results.later", "right_square_bracket", "Later", "Show the result after", "step(1)"),
    ),
)

GRAPH = Group(
    "Graph tree",
    "Right opens a node and fetches its neighbours. Left closes it, or goes back to where you came from.",
    (
        _key("graph.inspect", "enter", "Inspect", "Inspect the node and the relationship that led to it"),
        _key("graph.grid", "g", "Grid", "Go back to the grid"),
    ),
)

DIAGRAM = Group(
    "Diagram",
    "Arrows select a node. Shift and an arrow, or a drag, pans. Lines join only at a branch, such as ├ or ┬.",
    (
        _key("diagram.expand", "space,plus", "Expand", "Add the node's neighbours"),
        _key("diagram.inspect", "enter", "Inspect", "Inspect the node"),
        _key("diagram.hide", "minus,delete", "Hide", "Take the node out of the diagram"),
        _key("diagram.export", "e", "Export", "Export as an interactive page, Mermaid or DOT"),
        _key("diagram.grid", "d,g", "Grid", "Go back to the grid"),
    ),
)

SCHEMA_DIAGRAM = Group(
    "Schema diagram",
    "Arrows select a label. Shift and an arrow, or a drag, pans. Counts may be estimates.",
    (
        _key("schema-diagram.data", "enter", "Describe", "Describe the label's data"),
        _key("schema-diagram.hide", "minus,delete", "Hide", "Take the label out of the diagram"),
        _key("schema-diagram.export", "e", "Export", "Export as an interactive page, Mermaid or DOT"),
    ),
)

CHART = Group(
    "Chart",
    "Up to 100 rows get a bar each, in the grid's order. More, or a lone column, make a histogram.",
    (_key("chart.grid", "b,g", "Grid", "Go back to the grid"),),
)

PLAN = Group(
    "Plan",
    "Left and Right fold. A bar is the step's own share of the cost, or of the time once profiled, and ◆ "
    "marks the hot spot. Enter on a finding goes to its place in the editor.",
    (
        _key("plan.postgres", "p", "PostgreSQL", "Switch between Cypher's words and PostgreSQL's nodes"),
        _key("plan.hot-spot", "h", "Hot spot", "Go to the hot spot"),
    ),
)

SQL = Group(
    "SQL",
    "The one statement that a read is compiled to.",
    (_key("tuning.sql", "s", "SQL", "Switch between the plan and the SQL"),),
)

SCHEMA = Group(
    "Schema",
    "Left and Right fold. Counts may be estimates. A property with ! is required, with ◈ indexed, and with ↑ "
    "inherited.",
    (
        _key("schema.choose", "enter", "Insert", "Put the name in the editor, or use the graph"),
        _key("schema.sample", "s", "Sample", "Write a query for a sample of this label or type"),
        _key("schema.describe", "i", "Describe", "Describe the data of this label or type"),
        _key("schema.diagram", "d", "Diagram", "Draw the schema"),
        _key("schema.reload", "r", "Reload", "Read the schema again"),
    ),
)

PARAMETERS = Group(
    "Parameters",
    "The statement's own come first. A value is any Cypher expression, such as 'Ada', 42 or [1, 2].",
    (
        _key("parameters.edit", "enter", "Edit", "Edit the value"),
        _key("parameters.add", "a", "Add", "Add a parameter"),
        _key("parameters.unset", "delete,d", "Unset", "Remove the value"),
    ),
)

EVERYWHERE = (RUNNING, TUNING_LOOP, PANES, OVERSIGHT, TABS, APPLICATION)
GROUPS = (
    *EVERYWHERE,
    EDITOR,
    GRID,
    REPORTS,
    GRAPH,
    DIAGRAM,
    SCHEMA_DIAGRAM,
    CHART,
    PLAN,
    SQL,
    SCHEMA,
    PARAMETERS,
)
BY_ID = {binding.id: binding for group in GROUPS for binding in group.keys if binding.id}


def groups_around(widget: Widget | None) -> list[Group]:
    """The groups that belong to the focused pane alone, innermost first."""
    bound = [binding for node in (widget.ancestors_with_self if widget else []) for binding in node.BINDINGS]
    return [group for key in bound for group in GROUPS if key is group.keys[0] and group not in EVERYWHERE]
