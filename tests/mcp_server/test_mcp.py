import json
import os
import sys
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

import ontoshell


@asynccontextmanager
async def agent(dsn, *options, start=("-m", "ontoshell")):
    with ontoshell.connect(dsn) as session:
        session.run("UNWIND $ids AS id CREATE (:Person {num: id, name: 'p'})", {"ids": range(1500)})
        session.run("CREATE (:Note {text: $text})", {"text": "x" * 900})
    words = [*start, "mcp", dsn, *options]
    async with Client(
        StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
    ) as client:

        async def call(tool, query=None, *, fails=False, **arguments):
            result = await client.call_tool(tool, arguments | ({"query": query} if query else {}))
            text = result.content[0].text
            assert result.is_error == fails, text
            return text if tool == "schema" else json.loads(text)

        yield call


async def test_an_agent_looks_estimates_and_reads(dsn):
    async with agent(dsn) as call:
        assert "name: STRING" in await call("schema", matching="pers")
        small = await call("schema", budget=200)
        assert len(small) <= 200 and small.startswith("(:Person)")

        [error] = (await call("check", "MATCH (p)\nRETURN toUper(p.name)", fails=True))["errors"]
        assert (error["line"], error["column"]) == (2, 8)
        assert error["fix"]["rewrite"] == "MATCH (p)\nRETURN toUpper(p.name)"
        assert "Person" in (await call("check", "MATCH (p:Persn) RETURN p"))["findings"][0]["message"]

        read = "MATCH (p:Person) WHERE p.num < $n RETURN p.num AS num ORDER BY p.num"
        estimate = await call("estimate", read, parameters={"n": 700})
        assert estimate["would_run"] and 400 < estimate["estimated_rows"] < 1000 and "sql" not in estimate
        assert "SELECT" in (await call("estimate", read, parameters={"n": 7}, with_sql=True))["sql"]
        reply = await call("run", read, parameters={"n": 700}, max_rows=2)
        assert reply["rows"] == [[0], [1]] and "more rows than these 2" in reply["cut"]
        assert "cut" not in await call("run", read, parameters={"n": 2}, max_rows=2)
        reply = await call("run", "MATCH (n:Note) RETURN n.text")
        assert reply["rows"] == [["x" * 500 + "… 400 more characters"]] and "Long values" in reply["cut"]
        assert "p.num < $n" in (await call("why_empty", read, parameters={"n": -1}))["summary"]


async def test_nothing_that_it_sends_lifts_the_guard(dsn, tmp_path):
    (rows := tmp_path / "rows.csv").write_text("a\n")
    product = "MATCH (a:Person), (b:Person) RETURN a.num, b.num"
    refusals = {
        "CREATE (:Person)": "read-only",
        f"{product} // ontoshell: allow cartesian-product": "waiver",
        f"/* ONTOSHELL: Allow cartesian-product */ {product}": "waiver",
        f"PROFILE {product}": "Leave out PROFILE",
        ":begin": "Colon commands",
        ":exec SELECT 1;": "Colon commands",
        "match $p isa person": "Expected",
        "CALL apoc.load.json('rows.json')": "here",
        "CALL () { CALL apoc.periodic.iterate($a, $b, {}) YIELD total RETURN total } RETURN 1": "here",
        "CALL () { CREATE () } IN TRANSACTIONS ON ERROR CONTINUE": "all or nothing",
        "RETURN [x IN [1] | COUNT { (n) WHERE n.num = pg_backend_pid() }]": "none of SQL's",
        "RETURN 1; CREATE (:Person)": "one statement",
        f"LOAD CSV FROM '{rows.as_uri()}' AS row RETURN row": "LOAD CSV is refused",
        "RETURN pg_catalog.pg_backend_pid()": "none of SQL's",
        "MATCH (p {id: pg_catalog.pg_backend_pid()}) RETURN p": "none of SQL's",
        "CALL pg_catalog.pg_backend_pid()": "none of SQL's",
    }
    async with agent(dsn) as call:
        assert not (await call("estimate", product))["would_run"]
        held = await call("run", product, fails=True, force=True, allow=["cartesian-product"])
        assert "cartesian-product" in [each["code"] for each in held["findings"]]
        for query, cause in refusals.items():
            for tool in ("run", "why_empty"):
                assert cause in (await call(tool, query, fails=True))["errors"][0]["message"]
        # To an extension whose comments end only at a line feed, the second line would be code.
        hidden = await call("run", "RETURN //\r'\npg_catalog.pg_backend_pid() //' AS x")
        assert hidden["rows"] == [["\npg_catalog.pg_backend_pid() //"]]
        assert (await call("run", "MATCH (p:Person) RETURN count(p)"))["rows"] == [[1500]]


async def test_the_database_refuses_a_write_that_we_miss(builtin_database):
    blind = (
        "from ontoshell.session.session import Session; from ontoshell.model.results import Check; "
        "Session.check = lambda *_: Check(); Session.require_writable = lambda _: None; "
        "from ontoshell.cli.main import main; main()"
    )
    async with agent(builtin_database, start=("-c", blind)) as call:
        [error] = (await call("run", "MATCH (n:Note) SET n.text = 1", fails=True))["errors"]
        assert "read-only" in error["message"] and "operator" not in error["message"]


async def test_writes_need_the_flag_and_stay_within_the_limits(dsn):
    async with agent(dsn, "--allow-writes") as call:
        reply = await call("run", "CREATE (:Person {num: 2000})")
        assert (reply["committed"], reply["counters"]["nodes-created"]) == (True, 1)
        held = await call("run", "MATCH (p:Person) DETACH DELETE p", fails=True)
        assert "mass-delete" in [each["code"] for each in held["findings"]]
        assert (await call("run", "MATCH (p:Person) RETURN count(p)"))["rows"] == [[1501]]


async def test_a_statement_times_out_and_the_server_goes_on(builtin_database):
    async with agent(builtin_database, "--timeout", "1s") as call:
        endless = "RETURN reduce(n = 0, x IN $xs | reduce(m = n, y IN $xs | (m + x * y) % 7))"
        reply = await call("run", endless, parameters={"xs": list(range(9000))}, fails=True)
        assert "past its timeout" in reply["errors"][0]["message"]
        assert (await call("run", "MATCH (n) RETURN count(n)"))["rows"] == [[1501]]
