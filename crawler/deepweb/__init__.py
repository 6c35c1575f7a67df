"""Pages that no plain link reaches: behind a search form, a login or a script."""

from crawler.worker.context import JobContext
from crawler.worker.plugin import Plugin, Plugins


def plugins_for(context: JobContext) -> Plugins:
    """Those that the job's arguments turn on. A crawl imports only what it uses."""
    identity = context.frontier.job.identity
    plugins: list[Plugin] = []
    if identity.login:
        from crawler.deepweb.login.plugin import Login

        plugins.append(Login(context))
    if identity.render:
        from crawler.deepweb.rendering.plugin import Scripts

        # So that a script cannot call the logout link, say.
        plugins.append(Scripts(context, Plugins([*plugins]).rule_against))
    if identity.forms:
        from crawler.deepweb.forms.plugin import Forms

        plugins.append(Forms(context))
    return Plugins(plugins)
