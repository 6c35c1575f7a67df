"""Subjects for `focus.py`, as a label and its keywords. The keywords are model-written.

Lists and keywords were fixed before any was crawled. Tune on `tuning` only, and change no keyword.
`held-out` has been scored for several versions, and `fresh` for two.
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
# All the remaining subjects of 15 to 150 articles, less catch-alls.
_WIKISPEEDIA_FRESH = {
    "Animal_and_Human_Rights": "human rights animal welfare slavery abuse",
    "Culture_and_Diversity": "culture society ethnic identity tradition",
    "Citizenship.Environment": "environment pollution conservation energy warming",
    "Citizenship.Law": "law legal court constitution crime",
    "Air_and_Sea_transport": "aircraft ship flight airline boat",
    "Cartoons": "cartoon comic animated character strip",
    "Computer_and_Video_games": "video game console nintendo player",
    "Everyday_life.Games": "game board card chess players rules",
    "Recreation": "recreation hobby leisure outdoor toy",
    "Mineralogy": "mineral crystal gemstone quartz",
    "Natural_Disasters": "disaster earthquake flood tsunami eruption",
    "Geography.Peoples": "people ethnic indigenous tribe population",
    "Pre_1900_Military": "battle army war siege cavalry",
    "Recent_History": "war crisis attack 2005 2006 conflict",
    "World_War_II": "world war nazi german allied japanese",
    "Poetry_and_Opera": "poem poetry opera verse libretto",
    "Theatre": "theatre play shakespeare drama stage",
    "Actors_models_and_celebrities": "actor actress film model celebrity",
    "Astronomers_and_physicists": "physicist astronomer nobel theory born",
    "Engineers_and_inventors": "engineer inventor patent invention born",
    "Geographers_and_explorers": "explorer expedition voyage navigator",
    "Human_Scientists": "economist psychologist biologist naturalist born",
    "People.Mathematicians": "mathematician theorem mathematics born",
    "Military_People": "general admiral commander army officer",
    "People.Performers_and_composers": "composer singer musician songwriter born",
    "People.Philosophers": "philosopher philosophy thought ethics",
    "Electricity_and_Electronics": "electric current voltage circuit magnetic",
}
# And those of 10 to 14, so that tuning sees small subjects too.
_WIKISPEEDIA_SMALL = {
    "Conflict_and_Peace": "conflict peace war treaty nuclear",
    "Citizenship.Education": "education school university college students",
    "Citizenship.Media": "media newspaper broadcasting news radio",
    "Road_transport": "car automobile road vehicle bicycle",
    "Everyday_life.Drink": "drink beverage wine beer tea",
    "North_American_History": "american history colonial revolution civil war",
    "Linguistics": "linguistics alphabet writing grammar phonetic",
    "Literature_types": "literature genre fiction poetry literary",
    "Evolution_and_reproduction": "evolution natural selection gene reproduction",
    "The_Planets": "planet solar system orbit moons",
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
# The other words that stand in 10 to 40 URLs and name a feature, in alphabetical order.
_CLOUD_DOCS_FEATURES = {
    "access": "access control permissions",
    "algorithms": "graph algorithms centrality clustering",
    "dataExchanges": "data exchange listing sharing",
    "dataframes": "dataframes pandas python",
    "dataPolicies": "data policy masking",
    "dml": "dml insert update delete statements",
    "embedding": "generate embeddings",
    "export": "export data",
    "external": "external tables data sources",
    "indexes": "indexes secondary composite",
    "insights": "insights performance",
    "mcp": "mcp server tools agent",
    "merchant": "merchant center products",
    "monitoring": "monitoring metrics alerts",
    "mysql": "mysql",
    "partitioned": "partitioned tables",
    "pipeline": "pipeline stages",
    "postgresql": "postgresql dialect",
    "remote": "remote model function",
    "reservations": "reservations slots capacity commitments",
    "routines": "routines procedures user-defined functions",
    "security": "security rules row-level",
    "series": "time series forecasting",
    "sessions": "sessions",
    "storage": "storage api read write",
    "vector": "vector search nearest neighbor",
    "views": "views materialized authorized",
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


def _half(subjects, first):
    return dict(list(subjects.items())[first::2])


SUBJECTS = {
    "wikispeedia": {
        "tuning": _SEEN | _half(_WIKISPEEDIA, 0) | _WIKISPEEDIA_SMALL,
        "held-out": _half(_WIKISPEEDIA, 1),
        "fresh": _WIKISPEEDIA_FRESH,
    },
    "cloud-docs": {
        "tuning": _half(_CLOUD_DOCS, 0) | _half(_CLOUD_DOCS_FEATURES, 0),
        "held-out": _half(_CLOUD_DOCS, 1),
        "fresh": _half(_CLOUD_DOCS_FEATURES, 1),
    },
    "python": {"tuning": _half(_PYTHON_MANUAL, 0), "held-out": _half(_PYTHON_MANUAL, 1)},
}
