"""A job that Redis does not have, as its folder describes it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from crawler.config.plan import Plan
from crawler.config.settings import Config
from crawler.errors import CrawlError
from crawler.frontier.job import Job
from crawler.jobs.finding import difference_of
from crawler.store.bucket import Bucket
from crawler.store.files import LOG_SUFFIX, JobFiles
from crawler.store.folder import MARKER, RECORD, read_marker
from crawler.store.storage import Storage, is_marked_deleted

# All that a marker with no RECORD says of its job.
DESCRIBED = "identity topic ignored_parameters refresh_pages politeness safeguards".split()


def earlier_job(name: str, plan: Plan, config: Config) -> Job | None:
    """None unless the folder holds pages of the job that `plan` means, to be rebuilt from."""
    if plan.fresh or not (config.store or config.bucket):
        return None
    storage = Storage(config.crawl_dir, Bucket.at(config.bucket) if config.bucket else None)
    folder = storage.newest(name)
    marker = read_marker(folder)
    if not marker or is_marked_deleted(folder) or not JobFiles(folder).listing(LOG_SUFFIX):
        return None
    # Lines of that age name no key, which only a plain link can do without.
    if RECORD not in marker and (plan.has_start_requests or not plan.seeds):
        return None
    job = _job_in(marker, name, folder)
    if RECORD not in marker and plan.seeds:
        job = structs.replace(job, implied_scope=plan.seeds.implied_scope)
    if difference_of(job, plan):
        return None
    if job.identity.extract and not (job.extraction or plan.extraction):
        raise CrawlError(f"To rebuild job {name} from {folder}, give its -a extract=FILE again.")
    return job


def plan_like(earlier: Job, plan: Plan) -> Plan:
    """The plan that would make `earlier` anew."""
    identity = structs.asdict(earlier.identity)
    del identity["spider"]
    limits = {k: v for k, v in structs.asdict(earlier.limits).items() if v is not None}
    return replace(
        plan,
        identity=identity,
        limits=limits | plan.limits,
        extraction=earlier.extraction or plan.extraction,
        refresh_pages=plan.refresh_pages or earlier.refresh_pages,
    )


def to_rebuild(earlier: Job, new: Job) -> Job:
    """`earlier`, laid out for this Redis as `new` is."""
    return structs.replace(
        earlier,
        revision=earlier.revision + 1,
        ready=False,
        is_rebuilding=True,
        was_rebuilt=True,
        extraction=new.extraction,
        limits=new.limits,
        partitions=new.partitions,
        affinity=new.affinity,
        pins=new.pins or earlier.pins,
        merge=new.merge,
        keep_graph=new.keep_graph,
        learns_groups=new.learns_groups,
    )


def _job_in(marker: dict[str, Any], name: str, folder: Path) -> Job:
    try:
        record = marker.get(RECORD) or {field: marker[field] for field in DESCRIBED}
        # By way of JSON, as the record in Redis is read.
        text = msgspec.json.encode(record | {"name": name, "id": marker["id"]})
        return msgspec.json.decode(text, type=Job)
    except (msgspec.ValidationError, KeyError, TypeError) as error:
        raise CrawlError(
            f"{folder / MARKER} is damaged ({error}), so job {name} cannot be rebuilt from it. "
            "To start over, give -a fresh=true."
        ) from None
