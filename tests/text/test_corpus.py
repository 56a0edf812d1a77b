import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radsift import InputError
from radsift.text.codes import BODY_SECTIONS, SECTIONS
from radsift.text.corpus import choose_sections, make_analyser
from radsift.text.tokens import tokenize


def sentences(text, sections=SECTIONS):
    corpus = make_analyser().read([text]).only(sections)
    return [text[start:end] for start, end in corpus.sentence_spans(np.arange(len(corpus.sentences.first)))]


def words(text):
    return tokenize([text]).word.tolist()


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("PLEURAL Effusion", "pleural effusion"),
        ("１２．５㎜", "12.5 mm"),
        ("ﬁbrosis and eﬀusion", "fibrosis and effusion"),
        ("ｽﾘｶﾞﾗｽ", "スリガラス"),
        ("カ\u3099ス", "ガス"),
        ("⻑径", "長径"),
        ("cafe\u0301\u00a0au lait", "café au lait"),
        ("pneumo\u00adthorax\u200b", "pneumothorax"),
        ("ground-glass", "ground glass"),
        ("isn’t", "isn't"),
        ("a<br>b_x000D_\nc\\.br\\d&nbsp;e", "a b c d e"),
    ],
)
def test_spellings_of_one_text_give_the_same_tokens(typed, clean):
    assert words(typed) == words(clean)


@pytest.mark.parametrize(
    ("one", "other"),
    [("①5mm", "15mm"), ("10³", "103"), ("BI-RADS 4", "BI-RADS 2"), ("1.5", "15"), ("第Ⅷ脳神経", "第Ⅴ脳神経")],
)
def test_different_numbers_stay_different(one, other):
    assert words(one) != words(other)


@pytest.mark.parametrize(
    "expected",
    [
        ["A 2.4 cm mass.", " ", "No effusion."],
        ["Seen by Dr. Who at 3 p.m. today.", " ", "Stable."],
        ["No M. avium, e.g. cavities.", " ", "Clear lungs."],
        ["no effusion.", " ", "small pneumothorax."],
        ["No effusion.", "2.", "Small pneumothorax."],
        ["No effusion", "\n- ", "small pneumothorax"],
        ["No effusion", "\r\n", "Cardiomegaly"],
        ["There is no focal consolidation, pleural\r\neffusion or pneumothorax."],
        ["THERE IS NO LOBAR COLLAPSE, RIB FRACTURE, SUBPHRENIC\nGAS OR PNEUMOTHORAX."],
        ["NO EFFUSION", "\n", "LARGE MASS"],
        ["Effusion: none", " ", "Pneumothorax: small"],
        ["No pneumothorax", " ", "Small effusion"],
        ["右下葉に結節を認めます。", "", "胸水はありません。"],
        ["右肺上葉の末梢側胸膜直下に長径二十ミリの不整な充実性結節があり原発性肺\n癌を疑います。"],
        ["胸水なし", "\n", "気胸あり"],
        ["双肺纹理清晰。", "", "心影不大。"],
    ],
)
def test_sentences(expected):
    assert sentences("".join(expected)) == expected[::2]


@pytest.mark.parametrize(
    "text",
    [
        "COMPARISON: None. Large pneumothorax.",
        "comparison: none\nLarge pneumothorax.",
        "COMPARISON:\nLarge pneumothorax.",
        "Comparison: None Large pneumothorax.",
        "HISTORY: Fall. Rule out fracture. Large pneumothorax.",
        "INDICATION: Cough. Pneumonia.\nCOMPARISON: 2019.\nLarge pneumothorax.",
        "Indication\nLung cancer. Large mass last year.\n\nFindings\nLarge pneumothorax.",
        "TECHNIQUE: CT without contrast FINDINGS: Large pneumothorax.",
        "TECHNIQUE: Helical CT. Coronal reformats were made. Large pneumothorax.",
        "**Clinical history:** cough\n**Impression:** Large pneumothorax.",
        "【検査目的】肺炎疑い【所見】Large pneumothorax.",
        "臨床診断：肺炎\n所見：Large pneumothorax.",
    ],
)
def test_left_out_sections_leave_exactly_the_body(text):
    assert sentences(text, BODY_SECTIONS) == ["Large pneumothorax."]


def test_unknown_headings_are_read_as_part_of_their_section():
    text = "HISTORY: Cough.\nLungs: Clear.\nIMPRESSION:\nHeart: Large."
    assert sentences(text, ["findings"]) == ["Lungs: Clear."]
    assert sentences(text, ["impression"]) == ["Heart: Large."]


def test_a_heading_word_in_prose_starts_no_section():
    text = "This fits the history: large mass."
    assert sentences(text, BODY_SECTIONS) == [text]


def test_section_names_are_checked():
    assert choose_sections(" Findings,impression") == ("findings", "impression")
    assert choose_sections("all") == SECTIONS
    with pytest.raises(InputError, match="findings, impression"):
        choose_sections("fndings")


PIECES = [
    "no",
    "No",
    "not seen",
    "or",
    "FINDINGS",
    "History",
    "mass",
    "1",
    "2.5",
    "なし",
    "所見",
    "ﬁ",
    "ﾞ",
    "\\n",
    "<br",
]
PIECES += [*".,:;?()-/ \n\r\0\ud800😀"]
REPORTS = st.lists(
    st.one_of(st.lists(st.sampled_from(PIECES)).map("".join), st.text()), min_size=1, max_size=4
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(REPORTS)
def test_offsets_are_in_order_and_no_letter_or_digit_is_lost(texts):
    tokens = tokenize(texts)
    for text, first, end in zip(texts, tokens.bounds, tokens.bounds[1:] - 1, strict=False):
        offsets = np.column_stack([tokens.start[first:end], tokens.end[first:end]]).ravel()
        assert (np.diff([0, *offsets, len(text)]) >= 0).all()
        gaps = "".join(
            text[start:stop] for start, stop in np.r_[0, offsets, len(text)].astype(int).reshape(-1, 2)
        )
        assert not any(character.isalnum() for character in gaps.replace("\\n", "").replace("ﾞ", ""))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(REPORTS)
def test_a_report_reads_the_same_alone_and_in_a_batch(texts):
    def reading(corpus):
        first, end, section, _ = corpus.sentences
        assert (first < end).all()
        assert (end[:-1] <= first[1:]).all()
        statuses = [
            corpus.assertions.status[start:stop].tolist() for start, stop in zip(first, end, strict=True)
        ]
        return corpus.spans(first, end).tolist(), section.tolist(), statuses

    batch = make_analyser().read(texts)
    for row, text in enumerate(texts):
        assert reading(batch.take(np.array([row]))) == reading(make_analyser().read([text]))
