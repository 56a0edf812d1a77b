"""The built-in packs' speed on one core, beside negspacy and medspaCy, which get a short word list.

python benchmarks/pack_speed.py DATA_FOLDER
"""

from common import one_core, print_table, rates, read_set

one_core()

import medspacy
import spacy
from loguru import logger
from medspacy.ner import TargetRule
from negspacy.negation import Negex  # noqa: F401  (registers the pipe)

import radsift

# medspaCy is too slow for the whole file.
MEDSPACY_REPORTS = 60


def negspacy_labeller(words):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    ruler = nlp.add_pipe("entity_ruler", config={"phrase_matcher_attr": "LOWER"})
    ruler.add_patterns([{"label": word, "pattern": word} for word in words])
    nlp.add_pipe("negex")
    return lambda texts: [[(entity.label_, entity._.negex) for entity in doc.ents] for doc in nlp.pipe(texts)]


def medspacy_labeller(words):
    logger.disable("PyRuSH")  # It logs every sentence.
    nlp = medspacy.load()
    nlp.get_pipe("medspacy_target_matcher").add([TargetRule(word, word) for word in words])
    return lambda texts: [
        [(entity.label_, entity._.is_negated) for entity in doc.ents] for doc in nlp.pipe(texts)
    ]


def main():
    rows = []
    for pack, name in (("chest-xray", "openi/findings13"), ("chest-ct", "ctrate/findings18")):
        texts, labels = read_set(name)
        texts, words = list(dict.fromkeys(texts)), [column.split("_")[-1] for column in labels]
        contenders = {"radsift": radsift.load(pack).classify, "negspacy": negspacy_labeller(words)}
        own, negspacy = rates(contenders, texts, rounds=3).values()
        (slow,) = rates({"medspaCy": medspacy_labeller(words)}, texts[:MEDSPACY_REPORTS], rounds=2).values()
        rows.append(
            [pack, name, *(f"{value:,.0f}" for value in (own, negspacy, own / negspacy, slow, own / slow))]
        )
    print_table(["Pack", "Set", "radsift", "negspacy", "Ratio", "medspaCy", "Ratio"], rows)


if __name__ == "__main__":
    main()
