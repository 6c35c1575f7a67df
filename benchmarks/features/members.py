"""The magazine behind a login, with pictures, a search form and some pages that scripts fill."""

from string import Template

HOST = "127.0.0.80"
_LOGIN = """\
url = "http://{host}:{port}/login"
username = "reader"
password = "any-will-do"
"""
# Ten pages share a picture, and one in a thousand links to a page that needs a browser.
_SERVER = Template(r"""
map $uri $picture { ~-(\d+)\d\.html$ $1; default 0; }
map $uri $game { ~-(\d+)000\.html$ '<a href="/games/$1.html">A game</a>'; default ''; }
server {
  listen $HOST:$PORT;
  default_type text/html;
  if ($cookie_member != yes) { rewrite ^/(?!login$|robots\.txt$) /login redirect; }
  sub_filter </nav> '</nav><a href="/logout">Log out</a>
    <form action="/search"><input name=q><button>Search</button></form>';
  sub_filter </article> '<img src="/pictures/$picture.gif" alt="">$game</article>';
  location = /login {
    if ($request_method = POST) { add_header Set-Cookie member=yes; return 303 /index.html; }
    return 200 '<form method=post><input name=user><input name=password type=password></form>';
  }
  location /pictures/ { empty_gif; }
  location = /search {
    return 200 '<title>Results</title><p>One record has that word:
      <a href="/records/$arg_q.html">$arg_q</a>';
  }
  location /records/ { return 200 '<title>$uri</title><p>The archive keeps $uri on its shelves.'; }
  location /games/ {
    return 200 '<title>A game</title><div id=root></div>
      <script>root.innerText = "These are the rules of $uri. ".repeat(20)</script>';
  }
}
""")


def server_on(port):
    """For nginx's configuration."""
    return _SERVER.safe_substitute(HOST=HOST, PORT=port)


def crawl(job):
    (login := job.output / "login.toml").write_text(_LOGIN.format(host=HOST, port=job.port))
    options = {"login": login, "forms": "true", "assets": "true", "render": "auto"}
    job.crawl_apart(f"http://{HOST}:{job.port}/index.html", strategy="hybrid", **options)
