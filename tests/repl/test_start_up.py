import subprocess
import sys


def test_a_prompt_waits_for_neither_the_parser_nor_the_compiler(builtin_database):
    code = """
import sys
import ontoshell.cli.commands, ontoshell.repl.shell
from ontoshell.cli.opening import first_session
from ontoshell.config.settings import Settings
from ontoshell.session.options import SessionOptions

heavy = {"ontoshell.cypher.syntax", "ontoshell.compiler.rows"}
with first_session(sys.argv[1], Settings(), SessionOptions(interactive=True), may_ask=True) as session:
    print(len(heavy & sys.modules.keys()), session.compute("RETURN 1 + 2"), heavy <= sys.modules.keys())
"""
    shown = subprocess.check_output([sys.executable, "-c", code, builtin_database], text=True)
    assert shown == "0 3 True\n"
