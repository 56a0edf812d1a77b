import pytest

from radsift.extraction.summaries import largest_sizes
from radsift.methods.keyterms.features import TermCounter
from radsift.methods.keyterms.options import KeyTermOptions
from radsift.methods.keyterms.saved_pack import find_pack
from radsift.rules.term_pack import TermPack
from radsift.text.corpus import make_analyser


def counts(text, term, **options):
    counter = TermCounter(TermPack(find_pack("lung")), KeyTermOptions(**options))
    row = dict(zip(counter.names, counter.count(make_analyser().read([text]))[0], strict=True))
    return tuple(row[f"{term} [{count}]"] for count in ("all", "not negated", "focus"))


@pytest.mark.parametrize(
    ("text", "term", "expected"),
    [
        ("Mediastinal invasion. No mediastinal gas. Large mediastinal nodes.", "mediastinum", (3, 2, 1)),
        ("縦隔に浸潤します。縦隔気腫はありません。縦隔リンパ節が腫大しています。", "mediastinum", (3, 2, 1)),
        ("No mediastinal lymph nodes are enlarged.", "mediastinum", (1, 0, 0)),
        ("There is no effusion, but the hilar nodes are large.", "hilum", (1, 1, 1)),
        ("Although there is no effusion, the hilar nodes are large.", "hilum", (1, 1, 1)),
        ("胸水はありませんが、肺門リンパ節が腫大しています。", "hilum", (1, 1, 1)),
        ("The mass abuts the pleura, but there is no invasion.", "invasion", (1, 0, 0)),
        ("胸膜に接しますが、浸潤はありません。", "invasion", (1, 0, 0)),
        ("Liver and adrenal metastases. No brain lesion.", "M1c terms", (3, 2, 0)),
        ("左副腎に腫瘤があります。", "kidney", (0, 0, 0)),
        ("＃４Ｒ、＃７リンパ節が腫大。", "N2 terms", (2, 2, 2)),
        ("Nodes at station 4R and in the contralateral hilum.", "N2 terms", (1, 1, 1)),
        ("Oesophageal invasion.", "esophagus", (1, 1, 0)),
    ],
)
def test_three_counts(text, term, expected):
    assert counts(text, term) == expected


def test_negation_by_mention_keeps_the_rest_of_the_sentence():
    text = "A hilar mass without invasion."
    assert counts(text, "mass") == (1, 0, 0)
    assert counts(text, "mass", negation="mention") == (1, 1, 0)
    assert counts(text, "invasion", negation="mention") == (1, 0, 0)


def test_focus_words_can_be_changed():
    text = "A mass in the liver. A mass near a node. A hepatic mass."
    assert counts(text, "mass", focus="liver, hepatic") == (3, 3, 2)
    assert counts(text, "mass", focus="") == (3, 3, 0)


def test_sentences_add_up_to_their_report():
    corpus = make_analyser().read(
        ["HISTORY: 9 cm mass.\nFINDINGS: A 3 cm mass. No mass in the liver. 8 mm node."]
    )
    corpus = corpus.only(["findings"])
    counter = TermCounter(TermPack(find_pack("lung")), KeyTermOptions())
    assert (counter.count(corpus.by_sentence()).sum(axis=0) == counter.count(corpus)[0]).all()
    assert largest_sizes(corpus.by_sentence()).tolist() == [30, 0, 8]
    assert largest_sizes(corpus).tolist() == [30]


def test_the_two_packs_name_the_same_terms_and_groups():
    english, japanese = (
        [(finding.name, finding.includes) for finding in find_pack(name).findings]
        for name in ("lung-en", "lung-ja")
    )
    assert english == japanese
    assert [name for name, members in english if members] == [
        f"{category} terms" for category in ("N1", "N2", "N3", "M1a", "M1c")
    ]
