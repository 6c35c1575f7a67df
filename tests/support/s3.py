"""An S3 server in a process of its own, behind a gate that keeps a record and can refuse.

It is Swift, which checks signatures and checksums, where that is installed; and else moto.
"""

import http.client
import os
import subprocess
import sys
from pathlib import Path

import boto3

from tests.support.servers import Answer, Site, _Handler, unused_port, wait_until

SECRET = "very-secret-key"
_MOTO = """
import logging, sys
from moto.server import create_backend_app
from werkzeug.serving import run_simple
logging.disable(logging.INFO)
run_simple("127.0.0.1", int(sys.argv[1]), create_backend_app("s3"), threaded=True)
"""


def aws_variables(endpoint):
    """With these, the client reads none of the user's files and asks no metadata address."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "test:tester",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SESSION_TOKEN": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def _program():
    if Path("/usr/lib/python3/dist-packages/swift").is_dir():
        return "/usr/bin/python3", "-I", Path(__file__).with_name("swift_server.py")
    return sys.executable, "-c", _MOTO


class _GateHandler(_Handler):
    do_PUT = do_DELETE = _Handler.do_GET


class _Gate(Site):
    def start(self):
        super().start()
        self._server.RequestHandlerClass = _GateHandler


class S3Server:
    def __init__(self, monkeypatch, folder):
        self._port, self.refuses = unused_port(), lambda asked: False
        self.gate = _Gate(self._pass_on)
        for name in list(os.environ):
            if name.startswith("AWS_") or name.lower().endswith("_proxy"):
                monkeypatch.delenv(name)
        for name, value in aws_variables(self.gate.origin).items():
            monkeypatch.setenv(name, value)
        self._process = subprocess.Popen([*_program(), str(self._port), folder, SECRET])
        self.client = boto3.Session().client("s3", endpoint_url=f"http://127.0.0.1:{self._port}")
        wait_until(self._answers)

    def close(self):
        self.gate.stop()
        self._process.kill()
        self._process.wait()

    def keys(self, bucket):
        listed = self.client.list_objects_v2(Bucket=bucket).get("Contents", [])
        return [each["Key"] for each in listed]

    def _answers(self):
        assert self._process.poll() is None, "The S3 server did not start: run make s3."
        try:
            return self._ask("GET", "/", None, {})
        except OSError:
            return None

    def _pass_on(self, asked):
        if self.refuses(asked):
            return Answer("<Error><Code>AccessDenied</Code><Message>No</Message></Error>", 403)
        headers = {name: value for name, value in asked.headers.items() if name != "Expect"}
        return self._ask(asked.method, asked.path, asked.body, headers)

    def _ask(self, method, path, body, headers):
        connection = http.client.HTTPConnection("127.0.0.1", self._port)
        try:
            connection.request(method, path, body, headers)
            answer = connection.getresponse()
            kept = {name: answer.headers[name] for name in ("Content-Range", "ETag")}
            return Answer(answer.read(), answer.status, kept)
        finally:
            connection.close()
