"""Subjects for `focus.py`, as a label and its keywords. The keywords are model-written.

Each list is dealt out in turn to a tuning set and a held-out set. Lists and keywords were fixed
before any was crawled. Tune on the first set only, and change no keyword.
"""

# Earlier versions of `learned` were tuned on these, so they cannot be held out.
_SEEN = {
    "Birds": "bird birds species nest plumage wings",
    "subject.Music": "music band album song composer",
    "Dinosaurs": "dinosaur fossil jurassic cretaceous",
    "Chemical_elements": "chemical element atomic metal",
    "subject.Mathematics": "mathematics theorem algebra geometry number",
    "Space_Astronomy": "planet star galaxy astronomy orbit",
    "Storms": "hurricane storm tropical cyclone",
    "Mammals": "mammal species fur carnivore",
}
# The editors' other subjects of 30 to 150 articles, less catch-alls such as "General history".
_WIKISPEEDIA = {
    "Art.Art": "art painting sculpture artist style",
    "Business_Studies": "business company economics market currency trade",
    "Politics_and_government": "politics government parliament election democracy party",
    "Architecture": "architecture building cathedral palace architect",
    "Technology.Engineering": "engineering engine machine design bridge technology",
    "Railway_transport": "railway train locomotive rail station",
    "Everyday_life.Films": "film movie director starring cinema",
    "Food_and_agriculture": "food agriculture crop fruit cooking cultivated",
    "Everyday_life.Sports": "sport football cricket olympic team championship",
    "Television": "television series episode broadcast show",
    "African_Geography": "africa african country city river",
    "Central_and_South_American_Geography": "south central america caribbean andes brazil",
    "Climate_and_the_Weather": "climate weather atmosphere temperature rain wind",
    "European_Geography": "europe european country city capital",
    "Geography_of_Asia": "asia asian india china country city",
    "Geography_of_Great_Britain": "england scotland wales town city county",
    "Geography_of_Oceania": "australia zealand pacific island oceania",
    "Geography_of_the_Middle_East": "middle east arab gulf israel iran",
    "Geology_and_geophysics": "geology rock volcano tectonic earth period",
    "North_American_Geography": "canada united states city lake state",
    "Ancient_History": "ancient roman greek egypt empire mythology",
    "British_History": "england king british history battle century",
    "Military_History_and_War": "war battle military army weapon",
    "subject.IT": "computer software programming internet web",
    "literature.Languages": "language spoken speakers dialect grammar",
    "Novels": "novel book author fiction published",
    "People.Artists": "painter artist paintings born art",
    "Monarchs_of_Great_Britain": "king queen england reign throne",
    "Political_People": "politician prime minister president leader party",
    "Religious_figures_and_leaders": "pope saint prophet bishop religious leader",
    "Sports_and_games_people": "player champion career won footballer",
    "USA_Presidents": "president united states republican democratic elected",
    "Writers_and_critics": "writer poet novelist author literary",
    "subject.Religion": "religion god church belief philosophy myth",
    "Health_and_medicine": "disease medicine health infection treatment symptoms",
    "Insects_Reptiles_and_Fish": "insect reptile fish shark species",
    "Biology.Plants": "plant tree flower leaves species",
    "Chemical_compounds": "chemical compound acid chloride formula",
    "General_Physics": "physics energy particle quantum force",
    "Space_transport": "spacecraft nasa mission launch rocket",
}
# A label is a pattern in a page's URL.
_CLOUD_DOCS = {
    "/graph": "property graph nodes edges",
    "full-text-search": "full-text search index tokenization",
    "/migration/": "migrate data warehouse teradata redshift",
    "mongodb": "mongodb compatibility",
    "backup": "backup restore",
    "/introspection": "statistics troubleshoot query lock transaction",
    "bigqueryml": "machine learning model training prediction",
    "change-streams": "change streams data capture",
    "-transfer": "transfer service scheduled connector",
    "geo": "geospatial geography polygon",
}
# A label is the page of a chapter, as the trail above each of its pages names it.
_PYTHON_MANUAL = {
    "ipc.html": "asyncio networking",
    "internet.html": "internet protocol http url server client",
    "netdata.html": "email mime message json encoding",
    "markup.html": "xml html parser markup",
    "tk.html": "tkinter gui widget window",
    "concurrency.html": "thread process concurrent parallel lock",
    "filesys.html": "file directory path",
    "debug.html": "debugger profiler trace timing",
    "numeric.html": "math number decimal random statistics",
    "archiving.html": "compression archive zip gzip",
}


def _deal(subjects, seen=()):
    pairs = list(subjects.items())
    return {"tuning": dict(seen) | dict(pairs[::2]), "held-out": dict(pairs[1::2])}


SUBJECTS = {
    "wikispeedia": _deal(_WIKISPEEDIA, _SEEN),
    "cloud-docs": _deal(_CLOUD_DOCS),
    "python": _deal(_PYTHON_MANUAL),
}
