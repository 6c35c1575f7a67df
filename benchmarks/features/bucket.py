"""Sends a copy of the job's files to an S3 server."""

import json
import os
import shutil
from types import SimpleNamespace

from pytest import MonkeyPatch

from benchmarks.features.job import NAME
from crawler.store.folder import BUCKET, MARKER
from tests.support.s3 import S3Server, aws_variables


def prepare(job):
    """As if a worker had been killed before its first upload."""
    (disk := job.output / "s3").mkdir()
    with MonkeyPatch.context() as patch:
        server = S3Server(patch, disk)
    job.bench.own(SimpleNamespace(kill=server.close))
    job.bench.environment |= aws_variables(server.gate.origin)
    server.client.create_bucket(Bucket="pages")
    copy = shutil.copytree(job.bench.crawls / NAME, job.output / NAME, copy_function=os.link)
    marker = json.loads((copy / MARKER).read_text()) | {BUCKET: f"s3://pages/{NAME}"}
    (copy / MARKER).unlink()  # It is a link to the job's own.
    (copy / MARKER).write_text(json.dumps(marker))
