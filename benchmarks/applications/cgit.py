"""A code browser: Debian's cgit, with its robots.txt, and four repositories of text files."""

import os
import subprocess
import textwrap
from pathlib import Path

from benchmarks.applications.hosting import announce, arguments, serve, slug

REPOSITORIES = ["atlas", "handbook", "lessons", "notes"]
FILES_IN_A_COMMIT = 5
SETTINGS = """\
virtual-root=/
enable-index-links=1
enable-http-clone=0
snapshots=tar.gz
readme=:README
robots=index, follow
scan-path={folder}
"""


def commit(repository, message, day):
    who = {
        "NAME": "Editor",
        "EMAIL": "editor@example.org",
        "DATE": f"{1_750_000_000 + day * 86400}",
    }
    env = {f"GIT_{role}_{k}": v for role in ("AUTHOR", "COMMITTER") for k, v in who.items()}
    for words in (["add", "."], ["commit", "--quiet", "--message", message]):
        subprocess.run(["git", *words], cwd=repository, env=os.environ | env, check=True)


def fill(root, articles):
    paths = {}
    for first, name in enumerate(REPOSITORIES):
        repository, numbers = root / name, range(first, len(articles), len(REPOSITORIES))
        subprocess.run(["git", "init", "--quiet", "-b", "master", repository], check=True)
        (repository / "README").write_text(f"The {name}: a text file for each subject.\n")
        for day, start in enumerate(range(0, len(numbers), FILES_IN_A_COMMIT)):
            added = numbers[start : start + FILES_IN_A_COMMIT]
            for number in added:
                article = articles[number]
                file = Path(slug(article["subject"][0]), f"{slug(article['title'])}.txt")
                (repository / file.parent).mkdir(exist_ok=True)
                (repository / file).write_text(textwrap.fill(article["text"], 78) + "\n")
                paths[number] = f"/{name}/tree/{file}"
            commit(repository, f"Add {articles[added[0]]['title']} and others", day)
        subprocess.run(["git", "tag", "v1.0"], cwd=repository, check=True)
    return [paths[number] for number in range(len(articles))]


def application(settings):
    def answer(environ, start):
        if environ["PATH_INFO"] == "/robots.txt":
            start("200 OK", [("Content-Type", "text/plain")])
            return [Path("/usr/share/cgit/robots.txt").read_bytes()]
        env = {name: environ[name] for name in ("PATH_INFO", "QUERY_STRING", "HTTP_HOST")}
        env["CGIT_CONFIG"] = str(settings)
        output = subprocess.run(["/usr/lib/cgit/cgit.cgi"], env=env, capture_output=True).stdout
        head, _, body = output.partition(b"\n\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        start(headers.pop("Status", "200 OK"), list(headers.items()))
        return [body]

    return answer


def main():
    folder, port, articles = arguments()
    (folder / "cgitrc").write_text(SETTINGS.format(folder=folder / "git"))
    announce(folder, fill(folder / "git", articles), articles)
    serve(port, application(folder / "cgitrc"))


if __name__ == "__main__":
    main()
