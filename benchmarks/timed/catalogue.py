"""Every case: what radsift runs, and what its peers run."""

import json
from dataclasses import replace

import radsift
from radsift.formats import TABLE_SUFFIXES
from radsift.methods import METHOD_NAMES
from radsift.render import MAX_PAGE_REPORTS
from radsift.rules.built_in import BUILT_IN
from timed import counting
from timed.contenders import LANGUAGE, OUT, SOURCE, Call, Command, Sample, Script, Server, Trained
from timed.inputs import READABLE, fhir_bundle, hl7_message
from timed.measuring import Case
from timed.peer_formats import READERS, WRITERS
from timed.peer_models import EPOCHS

PYTHON, CLI, HTTP = "Python", "CLI", "HTTP"
FEWEST_LABELLED, MODEL_REPORTS, REQUEST_REPORTS = 100, 1000, 1000

_ENGLISH = ("en",)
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
_MAIN_READERS = ("csv", "xlsx", "parquet", "jsonl")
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
}
_BODIES = {
    "json": lambda reports: (
        f'{{"reports":{part.select("id", "text").write_json()}}}'
        for part in reports.iter_slices(REQUEST_REPORTS)
    ),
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
        "Findings": _findings(),
        "Readers": [case for kind in READABLE for case in _reader(kind)],
        "Writers": [case for suffix in TABLE_SUFFIXES for case in _writer(suffix)] + _other_outputs(),
        "Evaluation and pages": _evaluation() + _pages(),
    }
    return [(group, case) for group, cases in groups.items() for case in cases]


def default_prediction():
    """The default method's model, and its cases by interface."""
    return _model(), {case.interface: case for case in _prediction(_DEFAULT_METHOD)}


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
    return [call, replace(whole, languages=_ENGLISH, usual_most=FEWEST_LABELLED) if is_lesser else whole]


def _unlabelled():
    """Distilling, word vectors and proposing terms. The size is that of the unlabelled text."""
    command = "train", Sample(FEWEST_LABELLED), "--label", "label", "--method", _TEACHER
    distil = Command((*command, "--unlabelled", SOURCE, "--sample", str(10**9), "--out", OUT), out="model")
    vectors = Command(("vectors", SOURCE, "--out", OUT), out="vectors.txt", count=counting.noted)
    terms = Command(("terms", SOURCE, "--out", OUT), "guideline", "terms.toml")
    few = {"fewest": FEWEST_LABELLED, "is_lesser": True}
    return [
        Case("train --unlabelled", CLI, distil, is_slow=True, languages=_ENGLISH, **few),
        Case("vectors", PYTHON, Call(("jobs:vectors", SOURCE)), {"gensim": _peer_trainer("gensim")}, **few),
        Case("vectors", CLI, vectors, {"gensim": _peer_trainer("gensim", Script)}, **few),
        Case("terms", CLI, terms, most=1000, **few),
    ]


def _server(model, kind="json", **reply):
    return Server(("radsift", "serve", model, "--port", "0", "--db", OUT), bodies=_BODIES[kind], **reply)


def _peer_server(peer, model, kind="json"):
    needs = (*_PEERS[peer][1], "fastapi", "uvicorn")
    return Server(("timed.peer_server", kind, peer, model, LANGUAGE), needs=needs, bodies=_BODIES[kind])


def _peer_labellers(models, interface):
    """`models` has each peer's trained model, or its terms."""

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
    if not is_lesser:
        return [call, explained, *others]
    brief = [replace(case, languages=_ENGLISH, usual_most=REQUEST_REPORTS) for case in others]
    return [call, replace(explained, languages=()), *brief]


def _built_in(name):
    """The peers look for a pack's findings by name alone, a shorter list than the pack's. None can stage."""
    terms = ",".join(target.replace("_", " ") for target in radsift.load(name).task.names)
    is_pack = all(target.is_status for target in radsift.load(name).task.targets)
    peers = dict.fromkeys(("negspacy", "medspacy"), terms) if is_pack else {}
    call, *others = _labelling(name, name, peers, evidence=True, peer_languages=_ENGLISH)
    return [call, *(replace(case, is_lesser=True) for case in others)]


def _find():
    cases = []
    for language, term in (("en", "effusion"), ("ja", "胸水")):
        own = {
            PYTHON: Call(("jobs:find", SOURCE, term)),
            CLI: Command(("find", SOURCE, "--term", term, "--out", OUT), count=counting.table_rows),
        }
        peers = dict.fromkeys(("negspacy", "medspacy"), term) if language == "en" else {}
        cases += [
            Case("find", way, each, _peer_labellers(peers, way), only=language) for way, each in own.items()
        ]
    return cases


def _findings():
    def command(out, count):
        return Command(("extract", SOURCE, "--out", OUT), out=out, count=count)

    lesser = {"is_lesser": True, "languages": _ENGLISH}
    observations = _server(
        "chest-xray", route="/v1/extract?format=fhir", count_reply=counting.observed_reports
    )
    return [
        Case("extract", PYTHON, Call(("jobs:extract", SOURCE))),
        Case("extract", CLI, command("out.csv", counting.distinct_ids)),
        Case("extract", HTTP, _server("chest-xray", route="/v1/extract")),
        Case("extract to a frame", PYTHON, Call(("jobs:extract_frame", SOURCE)), **lesser),
        Case("extract to jsonl", CLI, command("out.jsonl", counting.distinct_ids), **lesser),
        Case("extract to fhir", HTTP, observations, **lesser),
        Case(
            "extract to html", CLI, command("page.html", counting.articles), most=MAX_PAGE_REPORTS, **lesser
        ),
    ]


def _converting(feature, kind, suffix, library, count, **how):
    files = {"source": kind, "out": f"out{suffix}"}
    own = Command(("read", SOURCE, "--out", OUT), count=count, **files)
    job = "peer_jobs:convert", SOURCE, OUT, kind
    peer = Script(job, needs=(library,), count=counting.table_rows, **files)
    return Case(feature, CLI, own, {library: peer}, languages=_ENGLISH, **how)


def _reader(kind):
    feature, library, is_lesser = f"read {kind}", READERS[kind][0], kind not in _MAIN_READERS
    peer = Call(("peer_jobs:read", SOURCE, kind), kind, needs=(library,))
    cases = [
        Case(feature, PYTHON, Call(("jobs:read", SOURCE), kind), {library: peer}, is_lesser=is_lesser),
        _converting(feature, kind, ".parquet", library, counting.sound_rows, is_lesser=is_lesser),
    ]
    if kind in _BODIES and kind != "json":
        peers = {f"{library} + TF-IDF": _peer_server("tfidf", _peer_model("tfidf"), kind)}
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
        _converting(feature, "parquet", suffix, library, counting.table_rows, is_lesser=is_lesser),
    ]


def _other_outputs():
    how = {"is_lesser": True, "languages": _ENGLISH}
    observations = _server(
        _model(), route="/v1/classify?format=fhir", count_reply=lambda bundle: len(bundle["entry"])
    )
    cases = [Case("write fhir", HTTP, observations, **how)]
    for layout, model in _LAYOUT_MODELS.items():
        command = "predict", model, SOURCE, "--layout", layout, "--out", OUT
        cases.append(Case(f"write {layout}", CLI, Command(command, count=counting.table_rows), **how))
    return cases


def _evaluation():
    job = "peer_jobs:evaluate", SOURCE, "tfidf", _peer_model("tfidf"), LANGUAGE
    evaluate = Command(("evaluate", _model(), SOURCE, "--json"), count=counting.evaluated)
    compare = Command(("compare", SOURCE, "--label", "label", "--json"), count=counting.evaluated)
    how = {"fewest": FEWEST_LABELLED, "languages": _ENGLISH}
    return [
        Case(
            "evaluate", PYTHON, Call(("jobs:evaluate", SOURCE, _model())), {"scikit-learn": Call(job)}, **how
        ),
        Case("evaluate", CLI, evaluate, {"scikit-learn": Script(job)}, **how),
        Case("compare", PYTHON, Call(("jobs:compare", SOURCE, _model(), _model("tfidf"))), **how),
        Case("compare", CLI, compare, is_lesser=True, is_slow=True, **how),
    ]


def _pages():
    model, page = _model(), {"out": "page.html"}
    listing, summary = page | {"count": counting.articles}, page | {"count": counting.evaluated}
    bare = {"Jinja2": Call(("peer_jobs:predictions_page", SOURCE, OUT), **listing)}
    answers = {"most": MAX_PAGE_REPORTS}
    measured = {"fewest": FEWEST_LABELLED, "languages": _ENGLISH, "is_lesser": True}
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
    return [*cases, Case("--help", CLI, Command(("--help",)), most=1, only="en")]
