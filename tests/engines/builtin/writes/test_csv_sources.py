"""Where LOAD CSV reads from, and what it says about a bad line."""

import gzip
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ontoshell.engines.protocol import RunOptions
from ontoshell.model.loading import LoadOptions

TABLE = b"name,n\r\nfig,1\r\nplum,2\r\n"
ROWS = [("fig", "1"), ("plum", "2")]
READ = "LOAD CSV WITH HEADERS FROM $url AS row RETURN row.name, row.n"


def zipped(**files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def save(graph, tmp_path):
    graph.options = RunOptions(import_folders=(tmp_path,))

    def saved(content):
        (tmp_path / "a.csv").write_bytes(content)
        return "file:///a.csv"

    return saved


@pytest.fixture
def serve(monkeypatch):
    """Starts a server on the loopback interface. Gives its `host:port`, and the list of paths asked for."""
    monkeypatch.setenv("no_proxy", "*")
    servers = []

    def start(**answers):
        asked = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                status, headers, body = answers.get(self.path[1:].partition("?")[0], (404, {}, b""))
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        servers.append(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"127.0.0.1:{servers[-1].server_port}", asked

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(
    "content",
    [gzip.compress(TABLE), zipped(**{"d/a.csv": TABLE, "__MACOSX/d/._a.csv": b"\0", "README": b"x"})],
    ids=["gzip", "zip"],
)
def test_a_packed_file(graph, save, content):
    url = save(content)
    assert graph(READ, url=url) == ROWS
    assert graph.engine.csv_files.count_lines(url, graph.options) == 3
    assert "cut off or damaged" in graph.error(READ, url=save(content[:-12])).message


def test_an_archive_of_several_tables_is_refused(graph, save):
    assert "2 files" in graph.error(READ, url=save(zipped(**{"a.csv": TABLE, "b.csv": TABLE}))).message


def test_it_says_which_of_two_files_it_read(graph, tmp_path):
    folders = tmp_path / "one", tmp_path / "two"
    for folder in folders:
        folder.mkdir()
        (folder / "a.csv").write_bytes(TABLE)
    graph.options = RunOptions(import_folders=(*folders, folders[0]))
    assert graph.run(READ, url="a.csv").notices == [
        f"LOAD CSV read {folders[0]}/a.csv, and not {folders[1]}/a.csv."
    ]


def test_a_web_address_needs_its_host_allowed(graph, serve):
    host, asked = serve(a=(200, {}, gzip.compress(TABLE)), b=(302, {"Location": "/a"}, b""))
    assert "--allow-host 127.0.0.1" in graph.error(READ, url=f"http://{host}/a").message
    assert asked == []
    for allowed in (host, "127.0.0.1"):
        graph.options = RunOptions(loading=LoadOptions(hosts=(allowed,)))
        assert graph(READ, url=f"http://{host}/b") == ROWS


def test_a_redirect_stays_on_allowed_hosts(graph, serve):
    other, asked = serve(a=(200, {}, TABLE))
    host, _ = serve(
        a=(301, {"Location": f"http://{other}/a"}, b""), b=(302, {"Location": f"ftp://{other}/a"}, b"")
    )
    graph.options = RunOptions(loading=LoadOptions(hosts=(host,)))
    assert f"redirects to http://{other}/a" in graph.error(READ, url=f"http://{host}/a").message
    assert "not ftp ones" in graph.error(READ, url=f"http://{host}/b").message
    assert asked == []
    graph.options = RunOptions(loading=LoadOptions(hosts=(host, other)))
    assert graph(READ, url=f"http://{host}/a") == ROWS


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("{}/none?token=secret", "answered 404"),
        ("{}/cut", "cut off"),
        ("me:secret@{}/cut", "no user or password"),
    ],
)
def test_a_failed_download(graph, serve, url, words):
    host, _ = serve(cut=(200, {"Content-Length": 999}, TABLE))
    graph.options = RunOptions(loading=LoadOptions(hosts=(host,)))
    message = graph.error(READ, url=f"http://{url.format(host)}").message
    assert words in message
    assert "secret" not in message


@pytest.mark.parametrize(
    ("bad", "rest"),
    [
        ("2020-13-01", "CREATE (:Day {at: date(row.at)})"),
        ("soon", "CREATE (d:Day) WITH d, row SET d.at = date(row.at)"),
        ("", "MERGE (:Day {at: row.at})"),
        ("soon", "RETURN date(row.at)"),
        ("soon", "CALL (row) { CREATE (:Day {at: date(row.at)}) } IN TRANSACTIONS"),
    ],
)
def test_an_error_in_a_value_names_its_line(graph, save, bad, rest):
    lines = ["n,at", '"two\nlines",2020-01-01', *["1,2020-01-02"] * 30, f"2,{bad}", "3,2020-01-03"]
    error = graph.error(f"LOAD CSV WITH HEADERS FROM $url AS row {rest}", url=save("\n".join(lines).encode()))
    assert error.message.endswith("The cause is in line 34 of a.csv.")
    assert graph("MATCH (n) RETURN count(*)") == [(0,)]


def test_an_error_that_no_line_causes_names_none(graph, save):
    assert (
        "line"
        not in graph.error("LOAD CSV FROM $url AS row RETURN 1 / (count(*) - 3)", url=save(TABLE)).message
    )


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (r'"pipe 3\", steel",4', 'pipe 3", steel'),
        (r'"say \"hi\" \\ now",4', 'say "hi" \\ now'),
        ('"pipe 3\\"\nsteel",4', 'pipe 3"\nsteel'),
        ('"a\npipe 3\\", steel",4', 'a\npipe 3", steel'),
    ],
)
def test_backslash_quotes_need_their_option(graph, save, line, name):
    url = save(f"name,n\n{line}\n".encode())
    message = graph.error(READ, url=url).message
    assert message.startswith("Line 2 of a.csv")
    assert "--backslash-quotes" in message
    graph.options = replace(graph.options, loading=LoadOptions(backslash_quotes=True))
    assert graph(READ, url=url) == [(name, "4")]


def test_a_backslash_before_a_closing_quote_is_still_text(graph, save):
    url = save(b'name,n\n"C:\\",4\n"D:\\",5"\n"E:\\","6"\n , \n')
    assert graph(READ, url=url) == [("C:\\", "4"), ("D:\\", '5"'), ("E:\\", "6"), (" ", " ")]
