import csv
import io
import json
import re
from pathlib import Path

import pytest

from ontoshell import engines
from ontoshell.config.folders import settings_file
from ontoshell.tuning.rules.codes import MISREADING_CODES
from tests.cli.command import script
from tests.support.servers import open_engine

CARTESIAN = "MATCH (a:Employee), (b:Employee) RETURN a.name, b.name"
ENDLESS = f"MATCH {', '.join(f'({name}:Employee)' for name in 'abcdefg')} RETURN count(*)"
CONTRACT = "ok clauses write estimated_rows estimated_cost sql advice would_run findings plan"


@pytest.fixture
def company(dsn):
    with open_engine(dsn) as engine:
        engine.load("default", [("Employee", {"name": f"e{n}"}) for n in range(60)], [], lambda _: None)
    return dsn


def test_a_held_statement_gives_its_advice_and_the_ways_on(company):
    code, out, err = script(company, f"{CARTESIAN};\nRETURN 1")
    assert (code, out) == (4, "")
    assert "warning: cartesian-product" in err
    assert "about 3,600 rows" in err
    assert "--force or --allow cartesian-product" in err


def test_the_ways_on_work(company):
    assert len(script(company, CARTESIAN, "--force").rows) == 3600
    assert len(script(company, CARTESIAN, "--allow", "cartesian-product").rows) == 3600
    assert len(script(company, f"// ontoshell: allow cartesian-product\n{CARTESIAN}").rows) == 3600


def test_a_failure_outranks_a_hold(company):
    assert script(company, f"RETURN (;{CARTESIAN}", "--fail-at-end").code == 1


def test_read_only_refuses_a_write_and_runs_a_read(company):
    count = "MATCH (e:Employee) RETURN count(e) AS n"
    outcome = script(company, f"CREATE (:Employee {{name: 'x'}}); {count}", "--read-only", "--fail-at-end")
    assert (outcome.code, outcome.rows) == (1, [{"n": 60}])
    assert "read-only" in outcome.err


def test_a_timeout_really_limits_a_query(company):
    code, _, err = script(company, ENDLESS, "--force", "--timeout=300ms")
    assert code == 1
    assert "timeout" in err


def test_a_hint_goes_to_standard_error_once(company):
    code, out, err = script(company, "MATCH (e:Employe) RETURN e.name;" * 2)
    assert (code, out, err.count("hint: unknown-label")) == (0, "", 1)
    assert "Employee" in err


def test_force_never_runs_a_misreading(ontological_database):
    text = "CREATE (:P {n: 1}), (:P {n: 2}); MATCH (n:P) WITH n LIMIT 1 DELETE n"
    code, _, err = script(ontological_database, text, "--force")
    assert code == 4
    assert "pass --allow misread-" in err
    assert script(ontological_database, "MATCH (n:P) RETURN count(n) AS n").rows == [{"n": 2}]


def test_a_dry_run_gives_an_object_a_statement_and_runs_none(company):
    text = f":param name => 'e1'\n:begin\n{CARTESIAN};\nMATCH (e:Employee {{name: $name}}) DELETE e;\n:commit"
    outcome = script(company, text, "--dry-run")
    read, write = outcome.rows
    assert outcome.code == 0
    assert " ".join(read).startswith(CONTRACT)
    assert (read["ok"], read["write"], read["would_run"], read["estimated_rows"]) == (
        True,
        False,
        False,
        3600,
    )
    assert read["estimated_cost"] > 0 and read["plan"]["children"] and "SELECT" in read["sql"]
    warnings = [finding for finding in read["findings"] if finding["severity"] == "warning"]
    assert read["advice"] == [finding["message"] for finding in warnings]
    assert ("cartesian-product", 3) in [(each["code"], each["position"]["line"]) for each in warnings]
    assert (write["write"], write["would_run"], write["missing_parameters"]) == (True, True, [])
    assert len(script(company, "MATCH (e:Employee) RETURN e").rows) == 60


def test_a_dry_run_reports_every_statement_and_fails_on_an_invalid_one(builtin_database):
    text = "RETURN (;\nRETURN 1"
    code, out, err = script(builtin_database, text, "--dry-run", "--format=json")
    assert (code, [each["ok"] for each in json.loads(out)]) == (1, [False, True])
    assert err.startswith("<stdin>:1:9: error:")
    out = script(builtin_database, text, "--dry-run", "--format=csv").out
    assert [each["ok"] for each in csv.DictReader(io.StringIO(out))] == ["false", "true"]
    out = script(builtin_database, text, "--dry-run", "--format=table").out
    assert out.startswith("<stdin>:2:1: read, would run: exactly 1 row")


def test_a_role_really_limits_a_query(ontological_database):
    with open_engine(ontological_database) as engine:
        engine.load("default", [("Employee", {"no": n}) for n in range(60)], [], lambda _: None)
        limits = json.dumps({"statement_timeout_ms": 300, "read_only": True})
        engine.connection.execute("INSERT INTO og_catalog.agent_role VALUES ('guest', $1)", [limits])
    text = f"CREATE (:Employee {{no: 99}});\n{ENDLESS}"
    code, _, err = script(ontological_database, text, "--force", "--fail-at-end", "--role=guest")
    write, read = (line for line in err.splitlines() if "error:" in line)
    assert (code, "read-only" in write, "timeout" in read) == (1, True, True)


@pytest.mark.parametrize("options", [(), ("--single-transaction",)])
def test_a_protected_write_exits_4_with_its_counters(company, options):
    settings_file().parent.mkdir(parents=True, exist_ok=True)
    settings_file().write_text(f"[connections.live]\ndsn = {json.dumps(company)}\nprotected = true\n")
    write, read = "MATCH (e:Employee) SET e.n = 1", "MATCH (e:Employee) RETURN count(e) AS n"
    code, _, err = script("@live", f"{read};\n{write}", *options)
    assert (code, "tried and undone: 60 properties set" in err) == (4, True)
    assert script("@live", ":graphs create other", *options).code == 4
    assert script("@live", write, "--force", *options).code == 0


def test_an_unknown_misreading_code_gets_a_notice(builtin_database):
    outcome = script(builtin_database, "RETURN 1 AS n", "--allow=misread-nonsense", "--allow=misread-union")
    assert (outcome.code, outcome.rows, outcome.err.count("\n")) == (0, [{"n": 1}], 1)
    assert "no code 'misread-nonsense'" in outcome.err


def test_every_misreading_code_can_be_allowed():
    sources = (Path(engines.__file__).parent).rglob("*.py")
    used = {code for path in sources for code in re.findall(r'"(misread-[a-z-]+)"', path.read_text())}
    assert used == set(MISREADING_CODES)
