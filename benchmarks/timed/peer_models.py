"""The peers that learn or label. A loader gives a function from texts to a label and confidence for each."""

import os
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import peers

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
EPOCHS = 3
CORES = len(os.sched_getaffinity(0))
# Without a GPU, small batches predict quicker: they have less padding.
_TRAINING_BATCH, _BATCH = 32, 8


def words(texts, language):
    """Japanese has no spaces. As in radsift, each character is a word."""
    return [" ".join(text) for text in texts] if language == "ja" else texts


def fit_fasttext(texts, codes, language):
    """Like each trainer, it returns what saves the model."""
    return peers.FastText(words(texts, language), codes[:, None], CORES).model.save_model


def load_fasttext(path, language):
    import fasttext

    def label(texts):
        names, chances = model.predict(peers.clean(words(texts, language)))
        return [(name[0], float(chance[0])) for name, chance in zip(names, chances, strict=True)]

    model = fasttext.load_model(path)
    return label


def fit_tfidf(texts, codes, language):
    return _pickler(peers.fit_tfidf(words(texts, language), codes[:, None]))


def load_tfidf(path, language):
    pipeline = pickle.loads(Path(path).read_bytes())
    return lambda texts: _best(pipeline.predict_proba(words(texts, language)))


def fit_transformers(texts, codes, language):
    """Fine-tunes the top layer and the head, the parts that radsift adapts."""
    import torch

    tokenizer, model = _pretrained(ENCODER, "AutoModelForSequenceClassification")
    model.train()
    for frozen in (model.bert.embeddings, model.bert.encoder.layer[:-1]):
        frozen.requires_grad_(False).eval()
    optimiser = torch.optim.AdamW([each for each in model.parameters() if each.requires_grad], 1e-4)
    for _ in range(EPOCHS):
        for rows in _by_length(texts).split(_TRAINING_BATCH):
            optimiser.zero_grad()
            model(**_tokens(tokenizer, texts, rows), labels=torch.tensor(codes)[rows]).loss.backward()
            optimiser.step()
    return lambda path: [each.save_pretrained(path) for each in (tokenizer, model)]


def load_transformers(path, language):
    tokenizer, model = _pretrained(path, "AutoModelForSequenceClassification")
    return lambda texts: _best(_in_batches(tokenizer, texts, lambda batch: model(**batch).logits.softmax(1)))


def fit_frozen_transformers(texts, codes, language):
    from sklearn.linear_model import LogisticRegression

    def pooled(batch):
        mask = batch["attention_mask"].unsqueeze(2)
        return (model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)

    tokenizer, model = _pretrained(ENCODER, "AutoModel")
    return _pickler(LogisticRegression(max_iter=1000).fit(_in_batches(tokenizer, texts, pooled), codes))


def fit_gensim(texts, codes, language):
    """Vectors as long as radsift's, over the same window, with gensim's own five passes."""
    from gensim.models import Word2Vec

    sentences = [text.split() for text in peers.clean(words(texts, language))]
    return Word2Vec(sentences, vector_size=100, window=10, workers=CORES).wv.save_word2vec_format


def load_negspacy(terms, language):
    import spacy
    from negspacy.negation import Negex  # noqa: F401  (registers the pipe)

    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    ruler = nlp.add_pipe("entity_ruler", config={"phrase_matcher_attr": "LOWER"})
    ruler.add_patterns([{"label": term, "pattern": term} for term in terms.split(",")])
    nlp.add_pipe("negex")
    return _affirmed(nlp, "negex")


def load_medspacy(terms, language):
    import medspacy
    from loguru import logger
    from medspacy.ner import TargetRule

    logger.disable("PyRuSH")  # It logs every sentence.
    nlp = medspacy.load()
    nlp.get_pipe("medspacy_target_matcher").add([TargetRule(term, term) for term in terms.split(",")])
    return _affirmed(nlp, "is_negated")


def load_openmed(task, language):
    """Its quickest list of findings, which has 18 kinds and knows no negation; or BI-RADS and Lung-RADS."""
    from openmed.clinical.radiology_finding import extract_radiology_findings
    from openmed.clinical.radiology_report import parse_radiology_report

    def findings(text):
        return ",".join(each["finding"] for each in extract_radiology_findings(text))

    def category(text):
        return parse_radiology_report(text)["assessment_category"] or ""

    return _each_text({"findings": findings, "rads": category}[task])


def load_radreport(task, language):
    from radreport import CriticalFindingsDetector, RecommendationExtractor, ReportParser

    def followups(text):
        return ",".join(str(each.modality) for each in extractor.extract(parser.parse(text)).recommendations)

    def critical(text):
        return ",".join(each.term for each in detector.detect(parser.parse(text)).critical_findings)

    parser, extractor, detector = ReportParser(), RecommendationExtractor(), CriticalFindingsDetector()
    return _each_text({"followups": followups, "critical": critical}[task])


@cache
def load(peer, model, language):
    return globals()[f"load_{peer}"](model, language)


def _each_text(read):
    return lambda texts: [(read(text), 1.0) for text in texts]


def _affirmed(nlp, denial):
    return lambda texts: [
        (",".join(each.label_ for each in doc.ents if not each._.get(denial)), 1.0) for doc in nlp.pipe(texts)
    ]


def _best(chances):
    return list(zip(chances.argmax(axis=1).tolist(), chances.max(axis=1).tolist(), strict=True))


def _pickler(model):
    return lambda path: Path(path).write_bytes(pickle.dumps(model))


def _pretrained(name, kind):
    import transformers

    return transformers.AutoTokenizer.from_pretrained(name), getattr(transformers, kind).from_pretrained(name)


def _tokens(tokenizer, texts, rows):
    return tokenizer([texts[row] for row in rows], padding=True, truncation=True, return_tensors="pt")


def _by_length(texts):
    """Batches in this order have little padding."""
    import torch

    return torch.tensor(list(map(len, texts))).argsort()


def _in_batches(tokenizer, texts, run):
    import torch

    order = _by_length(texts)
    with torch.inference_mode():
        found = torch.cat([run(_tokens(tokenizer, texts, rows)) for rows in order.split(_BATCH)])
    return np.asarray(found[order.argsort()])
