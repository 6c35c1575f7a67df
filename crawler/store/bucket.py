"""A place in S3-compatible storage. Every call waits for the network."""

import contextlib
import functools
import hashlib
import logging
import re
import threading
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from crawler.errors import CrawlError

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

_URL = re.compile(r"(?i:s3)://([\w.-]+)(/[^?#]*)?", re.ASCII)
_MOST_BYTES_AT_ONCE = 4 << 30
_making_client = threading.Lock()


class BucketError(CrawlError):
    """The storage is away or refuses, which says nothing of any one file."""


class Listed(NamedTuple):
    size: int
    modified: float


@dataclass(frozen=True)
class Bucket:
    name: str
    prefix: str
    """Empty, or ends in a slash."""

    @classmethod
    def at(cls, url: str) -> "Bucket":
        if not (found := _URL.fullmatch(url.strip())):  # Not repeated, as it may hold a key.
            raise CrawlError(
                "CRAWL_STORE_URL must look like s3://bucket/prefix. The server's address goes in "
                "AWS_ENDPOINT_URL, and the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )
        return cls(found[1], "".join(f"{part}/" for part in (found[2] or "").split("/") if part))

    def __str__(self) -> str:
        return f"s3://{self.name}/{self.prefix}".rstrip("/")

    def __truediv__(self, folder: str) -> "Bucket":
        return Bucket(self.name, f"{self.prefix}{folder}/")

    def files(self) -> dict[str, Listed]:
        with self._asking("list") as s3:
            pages = s3.get_paginator("list_objects_v2").paginate(
                Bucket=self.name, Prefix=self.prefix
            )
            return {
                each["Key"].removeprefix(self.prefix): Listed(
                    each["Size"], each["LastModified"].timestamp()
                )
                for page in pages
                for each in page.get("Contents", [])
            }

    def folders(self) -> list[str]:
        with self._asking("list") as s3:
            pages = s3.get_paginator("list_objects_v2").paginate(
                Bucket=self.name, Prefix=self.prefix, Delimiter="/"
            )
            found = (each["Prefix"] for page in pages for each in page.get("CommonPrefixes", []))
            return [each.removeprefix(self.prefix)[:-1] for each in found]

    def read(self, name: str, offset: int = 0, length: int | None = None) -> bytes | None:
        """None if there is no such file. What lies past its end is left out."""
        span = f"bytes={offset}-{'' if length is None else offset + length - 1}"
        with self._asking("read from") as s3:
            try:
                answer = s3.get_object(Bucket=self.name, Key=self.prefix + name, Range=span)
            except s3.exceptions.NoSuchKey:
                return None
            except s3.exceptions.ClientError as error:
                if error.response["Error"]["Code"] == "InvalidRange":
                    return b""
                raise
            return answer["Body"].read()

    def write(self, name: str, content: bytes) -> None:
        with self._asking("write to") as s3:
            s3.put_object(Bucket=self.name, Key=self.prefix + name, Body=content)

    def upload(self, name: str, path: Path) -> None:
        with path.open("rb") as file, self._asking("write to") as s3:
            if path.stat().st_size > _MOST_BYTES_AT_ONCE:
                s3.upload_fileobj(file, self.name, self.prefix + name)
                return
            digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
            file.seek(0)
            md5 = b64encode(digest.digest()).decode()
            s3.put_object(Bucket=self.name, Key=self.prefix + name, Body=file, ContentMD5=md5)

    def delete(self, name: str) -> None:
        with self._asking("delete from") as s3:
            s3.delete_object(Bucket=self.name, Key=self.prefix + name)

    @contextlib.contextmanager
    def _asking(self, verb: str) -> Iterator["S3Client"]:
        try:
            from botocore.exceptions import BotoCoreError, ClientError
        except ImportError:
            raise BucketError(f"{self} needs: pip install 'crawlrank[s3]'") from None
        try:
            with _making_client:
                client = _client()
            yield client
        except (BotoCoreError, ClientError, ValueError) as error:
            # A ValueError is a malformed endpoint, or a key that a header cannot hold.
            is_header = str(error).count("Invalid header")
            cause = "a key holds a line break" if is_header else " ".join(str(error).split())
            cause = re.sub(r"[^\s/\"]*@", "", cause).rstrip(".")
            raise BucketError(f"Cannot {verb} {self}: {cause}.") from None


@functools.cache
def _client() -> "S3Client":
    import boto3
    from botocore.config import Config

    for name in ("boto3", "botocore", "s3transfer"):  # At DEBUG they log signed headers.
        logging.getLogger(name).setLevel(logging.WARNING)
    config = Config(
        connect_timeout=5,
        read_timeout=20,
        retries={"mode": "standard", "total_max_attempts": 3},
        # Not every server knows AWS's newer checksums, and all know Content-MD5.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    client: S3Client = boto3.Session().client("s3", config=config)
    return client
