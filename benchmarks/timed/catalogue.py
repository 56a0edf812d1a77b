"""Every case: what radsift runs, and what its peers run."""

import json
from dataclasses import replace

import radsift
from radsift.formats import TABLE_SUFFIXES
from radsift.methods import METHOD_NAMES
from radsift.render import MAX_PAGE_REPORTS
from radsift.rules.built_in import BUILT_IN
from timed import counting
from timed.contenders import LANGUAGE, OUT, SOURCE, Call, Command, Feed, Sample, Script, Server, Trained
from timed.corpus import ADVICE, LANGUAGES, LONG, LUNG
from timed.inputs import READABLE, fhir_bundle, hl7_message, studies
from timed.measuring import Case
from timed.peer_formats import QUERY, READERS, WRITERS
from timed.peer_models import EPOCHS

PYTHON, CLI, HTTP, MLLP = "Python", "CLI", "HTTP", "MLLP"
FEWEST_LABELLED, MODEL_REPORTS, REQUEST_REPORTS = 100, 1000, 1000

_ENGLISH = ("en", ADVICE, LUNG)
_FULL_ONLY = {"usual": ()}
_DEFAULT_METHOD, _TEACHER = "evidence", "embedding"
_OPTIONS = {"auto": {"minutes": 0.2}} | {name: {"epochs": EPOCHS} for name in ("sgmoe", "encoder", "lstm")}
_ENCODER_PEERS = {"sgmoe": "transformers", "encoder": "transformers", "embedding": "frozen_transformers"}
_TORCH = ("torch", "transformers.models.bert.modeling_bert")
# The methods that are too slow to warm up by a first fit, and what they import instead.
_IMPORTS = dict.fromkeys([*_ENCODER_PEERS, "kbmwe"], _TORCH) | {
    "lstm": ("torch",),
    "keyterms": (),
    "auto": (),
}
_SLOW = (*_IMPORTS, "glove", "cbow", "skipgram", "fasttext")
# These run much the same code as `glove` or `sgmoe`.
_LIKE_ANOTHER = ("cbow", "skipgram", "fasttext", "encoder")
_MAIN_READERS = ("csv", "parquet", "jsonl", "sqlite")
# Through the command line too, in a run that is not full.
_USUAL_READERS = ("csv", "xlsx", "hl7", "fhir", "pdf", "sqlite")
_USUAL_PACKS = ("chest-xray", "whole-body")
# By rule set: the text that gives it work, and its peer's task. No peer derives a stage.
_RULE_SETS = {
    "lung-tnm8": (LUNG, {}),
    "lung-tnm9": (LUNG, {}),
    "rads": (ADVICE, {"openmed": "rads"}),
    "critical": (ADVICE, {"radreport": "critical"}),
    "followups": (ADVICE, {"radreport": "followups"}),
}
_OPENMED = {"openmed": "findings"}
_DATABASE_IN = f"sqlite:///{SOURCE}", "--query", QUERY
_DATABASE_OUT = "--out", f"sqlite:///{OUT}", "--table", "answers"
_LAYOUT_MODELS = {"chexpert": "chest-xray", "radnlp": "lung-tnm8"}
# By the name in peer_models: its title, and the modules that it needs.
_PEERS = {
    "fasttext": ("fastText", ("fasttext",)),
    "tfidf": ("TF-IDF", ("sklearn",)),
    "transformers": ("transformers", ("torch", "transformers")),
    "frozen_transformers": ("transformers", ("torch", "transformers")),
    "gensim": ("gensim", ("gensim",)),
    "negspacy": ("negspacy", ("negspacy",)),
    "medspacy": ("medspaCy", ("medspacy",)),
    "openmed": ("openmed", ("openmed",)),
    "radreport": ("radreport", ("radreport",)),
}
_BODIES = {
    "json": lambda reports: _requests(reports.select("id", "text")),
    "studies": lambda reports: _requests(studies(reports)),
    "hl7": lambda reports: (hl7_message(*pair) for pair in reports.select("id", "text").iter_rows()),
    "fhir-bundle": lambda reports: (
        fhir_bundle(part.select("id", "text").iter_rows()) for part in reports.iter_slices(REQUEST_REPORTS)
    ),
}


def all_cases():
    """Training comes first, and leaves its models to the rest."""
    groups = {
        "Training": [case for method in METHOD_NAMES for case in _training(method)] + _unlabelled(),
        "Prediction": [case for method in METHOD_NAMES for case in _prediction(method)],
        "Rules": [case for name in BUILT_IN for case in _built_in(name)] + _find(),
        "Findings, follow-ups and cohorts": _findings() + _followups() + _cohort(),
        "Languages": _languages(),
        "Databases and the feed": _databases() + _stores(),
        "Readers": [case for kind in READABLE for case in _reader(kind)],
        "Writers": [case for suffix in TABLE_SUFFIXES for case in _writer(suffix)] + _other_outputs(),
        "Evaluation and pages": _evaluation() + _pages(),
        "One report as long as this many": _long_reports(),
    }
    return [
        (group, replace(case, **_FULL_ONLY) if case.feature.split()[-1] in _LIKE_ANOTHER else case)
        for group, cases in groups.items()
        for case in cases
    ]


def default_prediction():
    """The default method's model, and its cases by interface."""
    return _model(), {case.interface: case for case in _prediction(_DEFAULT_METHOD)}


def _requests(reports):
    return (f'{{"reports":{part.write_json()}}}' for part in reports.iter_slices(REQUEST_REPORTS))


def _trainer(method):
    job = "jobs:train", SOURCE, OUT, method, json.dumps(_OPTIONS.get(method, {})), *_IMPORTS.get(method, ())
    return Call(job, out="model", count=counting.trained_on, keeps=method, warms_up=method not in _IMPORTS)


def _peer_trainer(peer, way=Call):
    imports = _TORCH if "transformers" in peer else ()
    job = "peer_jobs:train", SOURCE, OUT, peer, LANGUAGE, *imports
    return way(job, out="model", needs=_PEERS[peer][1], keeps=f"peer {peer}", warms_up=not imports)


def _model(method=_DEFAULT_METHOD):
    return Trained(_trainer(method), FEWEST_LABELLED if method in _SLOW else MODEL_REPORTS)


def _peer_model(peer):
    return Trained(_peer_trainer(peer), FEWEST_LABELLED if peer == "transformers" else MODEL_REPORTS)


def _training(method):
    settings = [
        part for pair in _OPTIONS.get(method, {}).items() for part in ("--set", "{}={}".format(*pair))
    ]
    command = "train", SOURCE, "--label", "label", "--method", method, *settings, "--out", OUT
    peers = [_ENCODER_PEERS[method]] if method in _ENCODER_PEERS else ["fasttext", "tfidf"]
    is_lesser = method != _DEFAULT_METHOD
    call = Case(
        f"train {method}",
        PYTHON,
        _trainer(method),
        {_PEERS[peer][0]: _peer_trainer(peer) for peer in peers},
        fewest=FEWEST_LABELLED,
        is_lesser=is_lesser,
        is_slow=method in _SLOW,
    )
    whole = replace(
        call,
        interface=CLI,
        own=Command(command, out="model", count=counting.trained_on, keeps=method),
        peers={_PEERS[peer][0]: _peer_trainer(peer, Script) for peer in peers},
    )
    if is_lesser:
        return [
            replace(call, usual_most=FEWEST_LABELLED if call.is_slow else MODEL_REPORTS),
            replace(whole, **_FULL_ONLY),
        ]
    return [call, replace(whole, is_lesser=True)]


def _unlabelled():
    """Distilling, word vectors and proposing terms. The size is that of the unlabelled text."""
    command = "train", Sample(FEWEST_LABELLED), "--label", "label", "--method", _TEACHER
    distil = Command((*command, "--unlabelled", SOURCE, "--sample", str(10**9), "--out", OUT), out="model")
    vectors = Command(("vectors", SOURCE, "--out", OUT), out="vectors.txt", count=counting.noted)
    terms = Command(("terms", SOURCE, "--out", OUT), "guideline", "terms.toml")
    few = {"fewest": FEWEST_LABELLED, "is_lesser": True}
    return [
        Case("train --unlabelled", CLI, distil, is_slow=True, **_FULL_ONLY, **few),
        Case("vectors", PYTHON, Call(("jobs:vectors", SOURCE)), {"gensim": _peer_trainer("gensim")}, **few),
        Case("vectors", CLI, vectors, {"gensim": _peer_trainer("gensim", Script)}, **_FULL_ONLY, **few),
        Case("terms", CLI, terms, most=1000, **_FULL_ONLY, **few),
    ]


def _server(model, kind="json", **reply):
    return Server(("radsift", "serve", model, "--port", "0", "--db", OUT), bodies=_BODIES[kind], **reply)


def _peer_server(peer, model, kind="json"):
    needs = (*_PEERS[peer][1], "fastapi", "uvicorn")
    return Server(("timed.peer_server", kind, peer, model, LANGUAGE), needs=needs, bodies=_BODIES[kind])


def _peer_labellers(models, interface):
    """`models` has each peer's trained model, or its terms, or its task."""

    def labeller(peer, model):
        named, needs = (peer, model, LANGUAGE), _PEERS[peer][1]
        return {
            PYTHON: Call(("peer_jobs:classify", SOURCE, *named), needs=needs),
            CLI: Script(
                ("peer_jobs:classify_file", SOURCE, OUT, *named), needs=needs, count=counting.table_rows
            ),
            HTTP: _peer_server(peer, model),
        }[interface]

    return {_PEERS[peer][0]: labeller(peer, model) for peer, model in models.items()}


def _labelling(feature, model, peers, evidence, **how):
    own = {
        PYTHON: Call(("jobs:classify", SOURCE, model, evidence)),
        CLI: Command(("predict", model, SOURCE, "--out", OUT), count=counting.table_rows),
        HTTP: _server(model),
    }
    return [Case(feature, way, each, _peer_labellers(peers, way), **how) for way, each in own.items()]


def _prediction(method):
    peers = ["transformers"] if method in _ENCODER_PEERS else ["fasttext", "tfidf"]
    models, is_lesser = {peer: _peer_model(peer) for peer in peers}, method != _DEFAULT_METHOD
    is_slow = method in (*_ENCODER_PEERS, "auto")
    call, *others = _labelling(
        f"predict {method}", _model(method), models, evidence=False, is_lesser=is_lesser, is_slow=is_slow
    )
    explained = replace(
        call, feature=f"explain {method}", own=Call(("jobs:classify", SOURCE, _model(method), True))
    )
    return [call, *(replace(case, **_FULL_ONLY) if is_lesser else case for case in (explained, *others))]


def _built_in(name):
    """The spaCy peers look for a pack's findings by name alone, a shorter list than the pack's."""
    text, peers = _RULE_SETS.get(name, ("en", _OPENMED))
    how = {"usual": (text,), "texts": (text, "ja"), "peer_texts": _ENGLISH}
    call, *others = _labelling(name, name, peers, evidence=True, **how)
    if name not in _RULE_SETS:
        terms = ",".join(target.replace("_", " ") for target in radsift.load(name).task.names)
        slower = _peer_labellers(dict.fromkeys(("negspacy", "medspacy"), terms), PYTHON)
        call = replace(call, peers=call.peers | slower)
    cases = [call, *(replace(case, is_lesser=True) for case in others)]
    is_usual = name in (*_USUAL_PACKS, "lung-tnm8", "rads", "critical")
    return cases if is_usual else [replace(case, **_FULL_ONLY) for case in cases]


def _find():
    cases = []
    for language, term in (("en", "effusion"), ("ja", "胸水")):
        own = {
            PYTHON: Call(("jobs:find", SOURCE, term)),
            CLI: Command(("find", SOURCE, "--term", term, "--out", OUT), count=counting.table_rows),
        }
        how = {"usual": ("en",) * (language == "en"), "texts": (language,), "peer_texts": _ENGLISH}
        cases += [
            Case("find", way, each, _peer_labellers({"negspacy": term}, way), **how)
            for way, each in own.items()
        ]
    return cases


def _listing(name, peers, **how):
    """`extract` or `followups`, through each interface."""
    own = {
        PYTHON: Call((f"jobs:{name}", SOURCE)),
        CLI: Command((name, SOURCE, "--out", OUT), count=counting.distinct_ids),
        HTTP: _server("chest-xray", route=f"/v1/{name}"),
    }
    return [
        Case(name, way, each, _peer_labellers(peers, way), peer_texts=_ENGLISH, **how)
        for way, each in own.items()
    ]


def _findings():
    def command(out, count):
        return Command(("extract", SOURCE, "--out", OUT), out=out, count=count)

    observations = _server(
        "chest-xray", route="/v1/extract?format=fhir", count_reply=counting.observed_reports
    )
    page = command("page.html", counting.articles)
    return [
        *_listing("extract", _OPENMED, texts=("en",)),
        Case("extract to a frame", PYTHON, Call(("jobs:extract_frame", SOURCE)), is_lesser=True),
        Case("extract to jsonl", CLI, command("out.jsonl", counting.distinct_ids), is_lesser=True),
        Case("extract to fhir", HTTP, observations, is_lesser=True),
        Case("extract to html", CLI, page, most=MAX_PAGE_REPORTS, is_lesser=True),
    ]


def _followups():
    how = {"usual": (ADVICE,), "texts": (ADVICE,)}
    command = "followups", SOURCE, "--date", "date", "--group", "patient", "--out", OUT
    tracked = {
        PYTHON: Call(("jobs:track_followups", SOURCE), "studies"),
        CLI: Command(command, "studies", count=counting.distinct_ids),
        HTTP: _server("chest-xray", "studies", route="/v1/followups"),
    }
    return [
        *(
            replace(case, feature="list followups")
            for case in _listing("followups", {"radreport": "followups"}, **how)
        ),
        *(Case("track followups", way, each, is_lesser=True, **how) for way, each in tracked.items()),
    ]


def _cohort():
    command = "cohort", "chest-xray", SOURCE, "--group", "patient", "--date", "date", "--json"
    return [Case("cohort", CLI, Command(command, "studies", count=counting.evaluated))]


def _languages():
    """The language is detected. No peer reads these."""
    others = LANGUAGES[1:]
    how = {"usual": others, "texts": others, "is_lesser": True, "usual_most": 10_000}
    call, *rest = _listing("extract", {}, **how)
    follow_ups = Case("list followups", PYTHON, Call(("jobs:followups", SOURCE)), **how)
    pack = Case("whole-body", PYTHON, Call(("jobs:classify", SOURCE, "whole-body", True)), **how)
    return [
        call,
        *(replace(case, usual=("de", "zh")) for case in (*rest, follow_ups)),
        replace(pack, usual=("de", "zh"), texts=others[1:]),
    ]


def _databases():
    files = {"source": "sqlite", "out": "out.db", "count": counting.database_rows}
    job = "peer_jobs:classify_database", SOURCE, OUT, "fasttext", _peer_model("fasttext"), LANGUAGE
    own = Command(("predict", _model(), *_DATABASE_IN, *_DATABASE_OUT), **files)
    return [
        Case("predict, SQLite to SQLite", CLI, own, {"fastText": Script(job, needs=("fasttext",), **files)})
    ]


def _stores():
    """radsift's time runs until each report is committed, acknowledged and labelled. Peers label nothing."""
    own = "radsift", "serve", "chest-xray", "--port", "0", "--db", OUT, "--mllp", "0"
    peer, needs = ("timed.peer_server", "store", OUT), ("fastapi", "uvicorn", "hl7")
    posts = {
        "bodies": _BODIES["json"],
        "route": "/v1/reports",
        "count_reply": lambda reply: len(reply["reports"]),
    }
    bare = {"FastAPI + sqlite3": Server(peer, needs=needs, **posts)}
    return [
        Case("store and label", HTTP, Server(own, until_labelled=True, **posts), bare),
        *(
            Case(
                f"store and label, {senders}",
                MLLP,
                Feed(own, until_labelled=True, connections=count),
                {"python-hl7 + sqlite3": Feed(peer, needs=needs, connections=count)},
            )
            for senders, count in (("one sender", 1), ("eight senders", 8))
        ),
    ]


def _long_reports():
    """Only growth matters here."""
    labellers = {"predict evidence": _model()} | {name: name for name in ("whole-body", *_RULE_SETS)}
    calls = {
        **{name: Call(("jobs:classify", SOURCE, model, True)) for name, model in labellers.items()},
        "extract": Call(("jobs:extract", SOURCE)),
        "html predictions": Call(("jobs:predictions_page", SOURCE, OUT, "whole-body"), out="page.html"),
        **{f"read {kind}": Call(("jobs:read", SOURCE), kind) for kind in ("hl7", "rtf", "docx", "cda")},
    }
    how = {"fewest": 100, "most": 10_000, "is_lesser": True, "usual": (LONG,), "texts": ()}
    return [Case(name, PYTHON, call, **how) for name, call in calls.items() if name != "lung-tnm9"]


def _converting(feature, kind, suffix, library, count, **how):
    files = {"source": kind, "out": f"out{suffix}"}
    own = Command(
        ("read", *(_DATABASE_IN if kind == "sqlite" else [SOURCE]), "--out", OUT), count=count, **files
    )
    job = "peer_jobs:convert", SOURCE, OUT, kind
    peer = Script(job, needs=(library,), count=counting.table_rows, **files)
    return Case(feature, CLI, own, {library: peer}, is_lesser=True, **how)


def _reader(kind):
    feature, library, is_lesser = f"read {kind}", READERS[kind][0], kind not in _MAIN_READERS
    peer = Call(("peer_jobs:read", SOURCE, kind), kind, needs=(library,))
    own = Call(("jobs:read", *(_DATABASE_IN[::2] if kind == "sqlite" else [SOURCE])), kind)
    how = {"texts": ("en",)} if kind == "pdf" else {}
    whole = _converting(feature, kind, ".parquet", library, counting.sound_rows, **how)
    cases = [
        Case(feature, PYTHON, own, {library: peer}, is_lesser=is_lesser, **how),
        whole if kind in _USUAL_READERS else replace(whole, **_FULL_ONLY),
    ]
    if kind in _BODIES and kind != "json":
        peers = {f"{library} + fastText": _peer_server("fasttext", _peer_model("fasttext"), kind)}
        cases.append(Case(feature, HTTP, _server(_model(), kind), peers, is_lesser=True))
    return cases


def _writer(suffix):
    feature, library, is_lesser = f"write {suffix[1:]}", WRITERS[suffix][0], suffix == ".xlsx"
    files = {"source": "answers", "out": f"out{suffix}", "count": counting.table_rows}
    peer = Call(("peer_jobs:write", SOURCE, OUT), needs=(library,), **files)
    return [
        Case(
            feature, PYTHON, Call(("jobs:write", SOURCE, OUT), **files), {library: peer}, is_lesser=is_lesser
        ),
        _converting(feature, "parquet", suffix, library, counting.table_rows, **_FULL_ONLY),
    ]


def _other_outputs():
    how = {"is_lesser": True}
    observations = _server(
        _model(), route="/v1/classify?format=fhir", count_reply=lambda bundle: len(bundle["entry"])
    )
    cases = [Case("write fhir", HTTP, observations, **how)]
    for layout, model in _LAYOUT_MODELS.items():
        command = "predict", model, SOURCE, "--layout", layout, "--out", OUT
        cases.append(
            Case(f"write {layout}", CLI, Command(command, count=counting.table_rows), **_FULL_ONLY, **how)
        )
    return cases


def _evaluation():
    job = "peer_jobs:evaluate", SOURCE, "tfidf", _peer_model("tfidf"), LANGUAGE
    evaluate = Command(("evaluate", _model(), SOURCE, "--json"), count=counting.evaluated)
    compare = Command(("compare", SOURCE, "--label", "label", "--json"), count=counting.evaluated)
    how = {"fewest": FEWEST_LABELLED}
    return [
        Case(
            "evaluate", PYTHON, Call(("jobs:evaluate", SOURCE, _model())), {"scikit-learn": Call(job)}, **how
        ),
        Case("evaluate", CLI, evaluate, {"scikit-learn": Script(job)}, **_FULL_ONLY, **how),
        Case("compare", PYTHON, Call(("jobs:compare", SOURCE, _model(), _model("tfidf"))), **how),
        Case("compare", CLI, compare, is_lesser=True, is_slow=True, **_FULL_ONLY, **how),
    ]


def _pages():
    model, page = _model(), {"out": "page.html"}
    listing, summary = page | {"count": counting.articles}, page | {"count": counting.evaluated}
    bare = {"Jinja2": Call(("peer_jobs:predictions_page", SOURCE, OUT), **listing)}
    answers = {"most": MAX_PAGE_REPORTS}
    measured = {"fewest": FEWEST_LABELLED, "is_lesser": True}
    with_page = "--json", "--html", OUT
    pages = [
        (
            "predictions",
            Call(("jobs:predictions_page", SOURCE, OUT, model), **listing),
            answers | {"peers": bare},
        ),
        ("predictions", Command(("predict", model, SOURCE, "--out", OUT), **listing), answers),
        ("evaluation", Call(("jobs:evaluation_page", SOURCE, OUT, model), **page), measured),
        ("evaluation", Command(("evaluate", model, SOURCE, *with_page), **summary), measured),
        ("comparison", Call(("jobs:comparison_page", SOURCE, OUT, model, _model("tfidf")), **page), measured),
        (
            "comparison",
            Command(("compare", SOURCE, "--label", "label", "--method", "tfidf,bow", *with_page), **summary),
            measured,
        ),
        ("card", Call(("jobs:card_page", OUT, model), **page), {"most": 1}),
        ("card", Command(("inspect", model, "--html", OUT), **page), {"most": 1}),
    ]
    cases = [Case(f"html {name}", CLI if own.is_cold else PYTHON, own, **how) for name, own, how in pages]
    return [case if case.feature == "html predictions" else replace(case, **_FULL_ONLY) for case in cases]
