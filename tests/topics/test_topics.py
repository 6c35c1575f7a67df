import msgspec
import pytest

from crawler.errors import CrawlError
from crawler.pages.page import Page
from crawler.topics.sources import TopicSource
from crawler.topics.topic import Keyword, Topic


def topic_of(words=None, examples=None, model=None):
    return Topic(TopicSource.read(words and str(words), examples).record({}, model, None))


def judged(topic, text):
    topic.judge(page := Page(main_text=text))
    return page


@pytest.mark.parametrize(
    ("words", "near", "far"),
    [
        ("Volcano eruption", "Eruptions of two VOLCANOES", "The bread of the day"),
        ("city", "cities", "citrus"),
        ("eruption", "erupting", "erudite"),
        ("вулканический", "вулканического", "вуаль"),
        ("火山喷发", "这座火山开始喷发", "山上的火车发出声音"),
        ("火山", "火山口", "我们坐火车去山东，火车经过山区。"),
        ("火山の噴火", "火山が噴火した", "パンを焼く"),
        ("извержение вулкана", "Извержения вулканов", "Свежий хлеб"),
        ("ज्वालामुखी", "एक ज्वालामुखी", "मुख्य ज्वार"),
    ],
)
def test_relevance_in_several_languages(words, near, far):
    topic = topic_of(words)
    assert judged(topic, words).relevance > 0.9
    assert judged(topic, near).relevance > 0.3 > 6 * judged(topic, far).relevance
    assert judged(topic, "").relevance == 0


@pytest.mark.parametrize(
    "content",
    [
        "volcano, 火山: 2.5\nlava flow\n".encode(),
        "\ufeff# mine\r\n\r\nvolcano | 火山 = 2.5  # main\r\nlava flow: 1".encode(),
        "My topic;;\nTerm;Synonyms;Weight\nvolcano;火山;2,5\n;;\nlava flow;;1\n".encode("utf-16"),
        '"volcano","火山","2,5"\n"lava flow",,\n'.encode(),
        "volcano\t火山 2.5\nlava flow 1\n".encode(),
        "sep=;\nterm;weight;synonyms\nvolcano;2.5;火山\nlava flow;1;\n".encode(),
        "1. volcano；火山；2.5\n2. lava flow\n".encode(),
    ],
    ids=range(7),
)
def test_a_file_of_weighted_terms_and_synonyms(tmp_path, content):
    (tmp_path / "topic.csv").write_bytes(content)
    topic = topic_of(tmp_path / "topic.csv")
    assert topic.record.keywords == (Keyword(("volcano", "火山"), 2.5), Keyword(("lava flow",), 1))
    scores = [judged(topic, text).relevance for text in ("volcano", "flows of lava", "lava")]
    assert scores == pytest.approx([2.5 / 7.25**0.5, 0.5**0.5 / 7.25**0.5, 0], abs=1e-3)
    assert judged(topic, "火山").relevance > 0.2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("moon\nApollo 11", "line 2: is 11 a weight"),
        ("moon: -1", "above 0"),
        ("# none", "from 1 to"),
        ("term,weight,notes\nmoon,1,big", "column 'notes'"),
    ],
)
def test_an_unclear_file_is_refused(tmp_path, content, cause):
    (tmp_path / "topic.txt").write_text(content)
    with pytest.raises(CrawlError, match=cause):
        topic_of(tmp_path / "topic.txt")


@pytest.mark.parametrize(
    ("words", "examples", "cause"),
    [("absent.txt", None, "absent.txt"), ("the ...", None, "no word"), (None, "absent", "absent")],
)
def test_what_is_missing_is_named(words, examples, cause):
    with pytest.raises(CrawlError, match=cause):
        topic_of(words, examples)


@pytest.mark.parametrize("typed", ["{0}", "birds={0}/birds/a.html,{0}/birds/b; tea={0}/tea"])
def test_examples_under_names_give_categories(tmp_path, typed):
    files = {
        "birds/a.html": "<title>Wrens</title><nav>Kettle</nav><p>The wren builds a nest.</p>",
        "birds/b": "Gulls lay eggs in a nest on the cliff.",
        "tea/d_files/menu.html": "Kettle",
        "tea/logo.png": "",
        "tea/c.txt": "Steep the green leaves in a pot.",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    topic = topic_of(examples=typed.format(tmp_path))
    pages = [judged(topic, text) for text in ("A nest with eggs", "A pot of leaves", "The kettle")]
    assert [page.category for page in pages] == ["birds", "tea", None]
    assert [page.relevance > topic.threshold for page in pages] == [True, True, False]


def test_a_model_finds_the_topic_in_other_words_and_languages():
    pytest.importorskip("sentence_transformers", reason="needs the embeddings extra")
    topic = topic_of("volcano", model="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    texts = ["Lava poured from the crater.", "这座火山开始喷发。", "Bake the bread for an hour."]
    assert [judged(topic, text).relevance > topic.threshold for text in texts] == [
        True,
        True,
        False,
    ]


def test_terms_of_an_unknown_edition_are_refused():
    record = topic_of("lava").record
    with pytest.raises(CrawlError, match="Upgrade"):
        Topic(msgspec.structs.replace(record, edition=record.edition + 1))
