"""A wiki: Debian's DokuWiki, with a namespace for each subject and its sitemap switched on."""

import json
import os
import subprocess
from collections import defaultdict

from benchmarks.applications.hosting import ADDRESS, announce, arguments, slug

ROOT = "/usr/share/dokuwiki"
SETTINGS = """<?php
$conf['title'] = 'Handbook';
$conf['savedir'] = __DIR__ . '/data';
$conf['baseurl'] = '{origin}';
$conf['basedir'] = '/';
$conf['useacl'] = 1;
$conf['sitemap'] = 1;
$conf['indexdelay'] = 0; // Or pages say noindex for their first five days.
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
"""
FILL = f"""<?php
define('DOKU_CONF', __DIR__ . '/');
require '{ROOT}/inc/init.php';
foreach (json_decode(file_get_contents(__DIR__ . '/texts.json'), true) as $id => $text) {{
    saveWikiText($id, $text, 'created');
    idx_addPage($id);
}}
dokuwiki\\Sitemap\\Mapper::generate();
"""
ROUTER = """<?php
if ($_SERVER['REQUEST_URI'] === '/robots.txt') {{
    header('Content-Type: text/plain');
    exit("Sitemap: {origin}/doku.php?do=sitemap\\n");
}}
define('DOKU_CONF', __DIR__ . '/');
return false;
"""
FOLDERS = "attic cache index locks log media media_attic media_meta meta pages tmp".split()
OFFLINE = ["-d", "allow_url_fopen=0", "-d", "disable_functions=fsockopen,stream_socket_client,mail"]


def texts_of(articles, names):
    def links(targets):
        return "".join(f"  * [[:{name}|{title}]]\n" for name, title in targets)

    named = [(name, article["title"]) for name, article in zip(names, articles, strict=True)]
    texts, subjects = {}, defaultdict(list)
    for (name, title), article in zip(named, articles, strict=True):
        subjects[article["subject"][0]].append((name, title))
        texts[name] = f"====== {title} ======\n\n<nowiki>{article['text']}</nowiki>\n\n"
        if article["links"]:
            texts[name] += "===== See also =====\n\n" + links(named[n] for n in article["links"])
    starts = [(f"{slug(subject, '_')}:start", subject) for subject in subjects]
    for name, subject in starts:
        texts[name] = f"====== {subject} ======\n\n{links(subjects[subject])}"
    return texts | {"start": f"====== Handbook ======\n\n{links(starts)}"}


def main():
    folder, port, articles = arguments()
    origin = f"http://{ADDRESS}:{port}"
    names = [f"{slug(each['subject'][0], '_')}:{slug(each['title'], '_')}" for each in articles]
    for name in FOLDERS:
        (folder / "data" / name).mkdir(parents=True)
    files = {
        "local.php": SETTINGS.format(origin=origin),
        "acl.auth.php": "*\t@ALL\t1\n",
        "users.auth.php": "",
        "texts.json": json.dumps(texts_of(articles, names)),
        "fill.php": FILL,
        "router.php": ROUTER.format(origin=origin),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    php = ["php", *OFFLINE]
    subprocess.run([*php, folder / "fill.php"], check=True)
    announce(folder, [f"/doku.php?id={name}" for name in names], articles)
    os.execvp("php", [*php, "-S", f"{ADDRESS}:{port}", "-t", ROOT, folder / "router.php"])


if __name__ == "__main__":
    main()
