import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radsift.text.corpus import make_analyser
from radsift.text.sizes import find_sizes


def read(*texts):
    corpus = make_analyser().read(texts)
    return corpus, find_sizes(corpus)


@pytest.mark.parametrize(
    ("text", "words", "longest", "shortest"),
    [
        ("A mass of 3.2 x 2.1 cm.", "3.2 x 2.1 cm", 32, 21),
        ("A 15-mm nodule.", "15-mm", 15, 15),
        ("Measures 21mmx34mm.", "21mmx34mm", 34, 21),
        ("Measures 3 cm (AP) x 45 mm (TR).", "3 cm (AP) x 45 mm", 45, 30),
        ("Measures 2,8 centimetres.", "2,8 centimetres", 28, 28),
        ("Measures .8 cm.", ".8 cm", 8, 8),
        ("Nodules of 4-6 mm.", "4-6 mm", 6, 6),
        ("Shrunk from 30 to 12 mm.", "30 to 12 mm", 12, 12),
        ("A 3,25 cm mass.", "3,25 cm", 32.5, 32.5),
        ("4.2 (AP) x 4.7 (CC) cm", "4.2 (AP) x 4.7 (CC) cm", 47, 42),
        ("On image 45 and 7 mm across.", "7 mm", 7, 7),
        ("Since 2019, 7 mm.", "7 mm", 7, 7),
        ("長径３．５㎝の腫瘤", "３．５㎝", 35, 35),
        ("S6に21×18×25ミリの結節", "21×18×25ミリ", 25, 18),
    ],
)
def test_a_size_has_its_words_and_sides(text, words, longest, shortest):
    corpus, sizes = read(text)
    [(start, end)] = corpus.spans(sizes.first, sizes.end)
    assert (text[start:end], *sizes.longest, *sizes.shortest) == (words, longest, shortest)


@pytest.mark.parametrize(
    ("text", "mm"),
    [
        ("zero point five centimeter nodule", 5),
        ("one point zero five cm", 10.5),
        ("one point zero centimeters", 10),
        ("two point twenty five cm", 22.5),
        ("there is a point five centimeter nodule", 5),
        ("a transition point five centimeters from the valve", 50),
        ("measures 0 point 5 cm", 5),
        ("twenty five mm", 25),
        ("one hundred twenty mm", 120),
        ("one hundred and twenty two mm", 122),
    ],
)
def test_dictated_numbers(text, mm):
    assert read(text)[1].longest.tolist() == [mm]


@pytest.mark.parametrize(
    "text", ["Volume 120 mm3.", "An area of 4 cm².", "120 mmHg", "A few mm.", "1.2.3 cm", ""]
)
def test_other_quantities_are_no_sizes(text):
    assert len(read(text)[1].first) == 0


def test_listed_numbers_share_their_unit():
    assert read("Nodules of 4, 5 and 1.2 mm; 2と3cm.")[1].longest.tolist() == [4, 5, 1.2, 20, 30]


def test_sizes_belong_to_their_reports():
    _, sizes = read("5 mm and 7 mm.", "Clear.", "3 cm.")
    assert (sizes.bounds.tolist(), sizes.longest.tolist()) == ([0, 2, 2, 3], [5, 7, 30])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"12３.．,x×-~ (\n", "mm", "cm", "㎝", "mmx", "to"]), max_size=12).map("".join)
)
def test_any_text_gives_ordered_sizes(text):
    _, sizes = read(text)
    assert (sizes.first < sizes.end).all()
    assert (sizes.shortest <= sizes.longest).all()
