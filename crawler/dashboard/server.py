"""Serves the page, the API and the metrics."""

import asyncio
import contextlib
import mimetypes
import signal
from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from crawler.control.connecting import NoSuchJob, open_job, redis_of
from crawler.dashboard.actions import ACTIONS, JobActions
from crawler.dashboard.api import READS, Api, JobApi
from crawler.dashboard.choices import usual_delay
from crawler.dashboard.downloads import Downloads, ExportKind
from crawler.dashboard.forms import Form, Mistakes
from crawler.dashboard.guarding import HEADERS, Guard
from crawler.dashboard.launching import Launcher
from crawler.dashboard.metrics import metrics_text
from crawler.errors import CrawlError
from crawler.redis_io.connection import RedisAway
from crawler.worker.uploads import storage_for

# A Redis that hangs is shown as lost after this long.
ANSWER_SECONDS = 3
MAX_REQUEST_BYTES = 1_000_000
_STATUS_OF = {NoSuchJob: 404, RedisAway: 503, Mistakes: 422}


async def serve(
    settings: BaseSettings,
    given: Mapping[str, str],
    exports: Mapping[str, ExportKind],
    guard: Guard,
    address: tuple[str, int],
    announce: Callable[[int], None],
) -> None:
    """Until a signal. `given` are the settings of the command line."""
    delay = usual_delay(settings)
    stopping, launcher = asyncio.Event(), Launcher(given)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with contextlib.AsyncExitStack() as stack:
        connection = await stack.enter_async_context(redis_of(settings, 0, ANSWER_SECONDS))
        stack.push_async_callback(launcher.close)
        resolver = load_object(settings["HOST_RESOLVER"])()
        downloads = Downloads(exports, storage := storage_for(settings))
        stack.push_async_callback(downloads.close)
        api = Api(connection, storage, launcher, downloads, resolver, delay)
        runner = web.AppRunner(application(api, guard), access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, *address).start()
        except (OSError, UnicodeError) as error:
            where, cause = ":".join(map(str, address)), getattr(error, "strerror", "not a host")
            raise CrawlError(f"Cannot listen on {where}: {cause}.") from None
        announce(runner.addresses[0][1])
        await stopping.wait()


def application(api: Api, guard: Guard) -> web.Application:
    static = {each.name: each.read_bytes() for each in (files(__package__) / "static").iterdir()}

    @web.middleware
    async def answer(request: web.Request, handler: Handler) -> web.StreamResponse:
        response: web.StreamResponse
        try:
            objection = guard.objection_to(request)
            if objection and objection[0] == 401 and request.path == "/":
                # The page holds no secret, and asks for the new link.
                response = await file(request)
                response.set_status(401)
            else:
                response = _error(request, *objection) if objection else await handler(request)
        except web.HTTPException as error:
            response = _error(request, error.status, error.text or error.reason)
        except (CrawlError, OSError) as error:
            fields = error.fields if isinstance(error, Mistakes) else {}
            response = _error(request, _STATUS_OF.get(type(error), 409), str(error), fields=fields)
        response.headers.update(HEADERS)
        return response

    async def file(request: web.Request) -> web.Response:
        if (name := request.match_info.get("name", "index.html")) not in static:
            raise web.HTTPNotFound
        return web.Response(body=static[name], content_type=mimetypes.guess_type(name)[0])

    async def jobs(request: web.Request) -> web.Response:
        if request.method == "POST":
            return web.json_response(await api.start(await _form_of(request)), status=201)
        return web.json_response(await api.jobs(await _form_of(request)))

    async def job(request: web.Request) -> web.Response:
        form, part = await _form_of(request), request.match_info.get("part", "live")
        frontier = await open_job(api.connection, request.match_info["job"])
        if request.method == "POST":
            return web.json_response(await JobActions(api, frontier).perform(part, form))
        return web.json_response(await getattr(JobApi(api, frontier), part)(form))

    async def download(request: web.Request) -> web.FileResponse:
        if not (found := api.downloads.find(request.match_info["secret"])) or not found.file:
            raise web.HTTPNotFound(text="There is no such download now. Export it again.")
        headers = {
            "Content-Type": "application/octet-stream",
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(found.name)}",
        }
        return web.FileResponse(found.file, headers=headers)

    async def metrics(request: web.Request) -> web.Response:
        statuses = None
        with contextlib.suppress(RedisAway):
            statuses = await api.statuses()
        kind = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=metrics_text(statuses), headers=kind)

    app = web.Application(middlewares=[answer], client_max_size=MAX_REQUEST_BYTES)
    app.add_routes(
        [
            *(web.get(path, file) for path in ("/", "/static/{name}")),
            web.get("/downloads/{secret}", download),
            web.get("/metrics", metrics),
            *(method("/api/jobs", jobs) for method in (web.get, web.post)),
            web.get("/api/jobs/{job}", job),
            web.get(f"/api/jobs/{{job}}/{{part:{'|'.join(READS)}}}", job),
            web.post(f"/api/jobs/{{job}}/{{part:{'|'.join(ACTIONS)}}}", job),
        ]
    )
    return app


async def _form_of(request: web.Request) -> Form:
    if request.method != "POST":
        return Form({name: value for name, value in request.query.items() if name != "token"})
    try:
        given = await request.json() if request.can_read_body else {}
    except (ValueError, RecursionError, LookupError):
        given = None
    if not isinstance(given, dict):
        raise web.HTTPBadRequest(text="The body must be a JSON object.")
    return Form(given)


def _error(request: web.Request, status: int, message: str, **more: Any) -> web.Response:
    if "text/html" in request.headers.get("Accept", ""):  # A person has opened this address.
        return web.Response(text=message, status=status)
    return web.json_response({"error": message, **more}, status=status)
