"""Serves the page, the API and the metrics."""

import asyncio
import contextlib
import mimetypes
import signal
from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from crawler.control.connecting import NoSuchJob, redis_of
from crawler.dashboard.api import ACTIONS, READS, Api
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
    guard: Guard,
    address: tuple[str, int],
    announce: Callable[[int], None],
) -> None:
    """Until a signal. `given` are the settings of the command line."""
    stopping, launcher = asyncio.Event(), Launcher(given)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with contextlib.AsyncExitStack() as stack:
        connection = await stack.enter_async_context(redis_of(settings, 0, ANSWER_SECONDS))
        stack.push_async_callback(launcher.close)
        resolver = load_object(settings["HOST_RESOLVER"])()
        api = Api(connection, storage_for(settings), launcher, resolver)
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
            response = _error(*objection) if objection else await handler(request)
        except web.HTTPException as error:
            response = _error(error.status, error.text or error.reason)
        except (CrawlError, OSError) as error:
            fields = error.fields if isinstance(error, Mistakes) else {}
            response = _error(_STATUS_OF.get(type(error), 409), str(error), fields=fields)
        response.headers.update(HEADERS)
        return response

    async def file(request: web.Request) -> web.Response:
        if (name := request.match_info.get("name", "index.html")) not in static:
            raise web.HTTPNotFound
        return web.Response(body=static[name], content_type=mimetypes.guess_type(name)[0])

    async def jobs(request: web.Request) -> web.Response:
        if request.method == "POST":
            return web.json_response(await api.start(await _form_of(request)), status=201)
        return web.json_response(await api.jobs())

    async def job(request: web.Request) -> web.Response:
        form, own = await _form_of(request), await api.job(request.match_info["job"])
        data = await getattr(own, request.match_info.get("part", "live"))(form)
        return web.json_response(await own.status() | data if request.method == "POST" else data)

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


def _error(status: int, message: str, **more: Any) -> web.Response:
    return web.json_response({"error": message, **more}, status=status)
