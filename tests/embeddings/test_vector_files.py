import gzip
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radsift import InputError
from radsift.embeddings.knowledge import load_knowledge
from radsift.embeddings.vector_files import read_vectors, write_vectors
from radsift.embeddings.vectors import WordVectors

ROWS = "lung 1 2 3\nœdème -0.5 1e-1 0\n".encode()
PACKED = b"2 3\nlung " + struct.pack("<3f", 1, 2, 3) + "\nœdème ".encode() + struct.pack("<3f", -0.5, 0.1, 0)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", ROWS),
        ("header.vec", b"2 3\n" + ROWS),
        ("windows.txt", b"\xef\xbb\xbf2 3\r\n" + ROWS.replace(b"\n", b" \r\n") + b"\r\n"),
        ("tabs.tsv", ROWS.replace(b" ", b"\t").strip()),
        ("glove.txt.gz", gzip.compress(ROWS, mtime=0)),
        ("word2vec.bin", PACKED + b"\n"),
        ("word2vec.bin.gz", gzip.compress(PACKED, mtime=0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_layout_gives_the_same_vectors(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    read = read_vectors(tmp_path / name)
    assert read.words == ["lung", "œdème"]
    np.testing.assert_allclose(read.vectors, [[1, 2, 3], [-0.5, 0.1, 0]])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("short.txt", ROWS + b"\nsmith 1 2\n", "line 4: 2 values follow the word"),
        ("long.txt", ROWS + b"smith 1 2 3 4\n", "line 3: 4 values follow the word"),
        ("commas.txt", ROWS + b"smith 1,5 2 3\n", "line 3: a value is not a usable number"),
        ("nan.txt", ROWS + b"smith nan 2 3\n", "line 3: a value is not a usable number"),
        ("cut.vec", b"5 3\n" + ROWS, "line 1: the header promises 5 rows, but there are 2"),
        ("cut.bin", PACKED[:-2], "line 3: cut short"),
        ("reports.txt", b"Mr smith has a cough\n", "line 1: a value is not a usable number"),
        ("table.csv", b"smith,1,2\n", "line 1: vectors need 2 to"),
        ("endless.txt", b"smith" * 50_000, "line 1: longer than"),
        ("vectors.zip", b"PK\x03\x04smith", "zip archive"),
        ("empty.txt", b"", "holds no vectors"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_line_and_never_quoted(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message) as refusal:
        read_vectors(tmp_path / name)
    assert "smith" not in str(refusal.value)
    assert refusal.value.__context__ is None


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(0, 40), st.binary(max_size=4), st.sampled_from([("a.txt", ROWS), ("a.bin", PACKED)]))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, at, noise, sample):
    path = tmp_path_factory.getbasetemp() / sample[0]
    path.write_bytes(sample[1][:at] + noise + sample[1][at + 2 :])
    try:
        read = read_vectors(path)
    except InputError:
        return
    assert len(read.words) == len(read.vectors)
    assert np.isfinite(read.vectors).all()


def test_files_pass_to_and_from_gensim(tmp_path):
    from gensim.models import KeyedVectors

    vectors = np.random.default_rng(0).normal(size=(3000, 100)).astype(np.float32)
    words = [f"word{number}" for number in range(3000)]
    write_vectors(tmp_path / "ours.txt", WordVectors(words, vectors))
    KeyedVectors.load_word2vec_format(tmp_path / "ours.txt").save_word2vec_format(
        str(tmp_path / "theirs.bin"), binary=True
    )
    read = read_vectors(tmp_path / "theirs.bin")
    assert read.words == words
    np.testing.assert_allclose(read.vectors, vectors, rtol=1e-4)


def test_a_base_keeps_its_first_stems_and_the_later_ones_that_are_wanted(tmp_path):
    rows = ["the 1 1", ". . . 1 1", "Lungs 3 4", "lung 1 0", "heart 0 1", "zebra 1 1", "effusion 1 0"]
    (tmp_path / "base.txt").write_text("\n".join(rows))
    base = load_knowledge(str(tmp_path / "base.txt"), ["effusions"], limit=2, dimensions=100)
    assert base.words == ["Lungs", "heart", "effusion"]
    np.testing.assert_allclose(base.vectors[0], [0.6, 0.8])


@pytest.mark.parametrize("name", ["radglove.txt", "./vectors", "/no/such/vectors"])
def test_a_missing_file_is_not_looked_for_on_the_hub(name):
    with pytest.raises(InputError, match="does not exist"):
        load_knowledge(name, [], 10, 10)
