"""`sgmoe`, and its baseline `encoder`.

After "SGMoE: Semantics-Guided Mixture of Experts for Multi-class Disease Classification Based on Radiology
Reports". k-means cuts the frozen encoder's embeddings into N clusters, and cluster j keeps class i when
n_ij / n_i >= 1 / N. Expert m is a LoRA classifier with probabilities p_m over its clusters' classes C_m.

    w = (softmax(-d) + gate(embedding, encodings)) / 2      d_m: the distance to expert m's nearest centroid
    p = sum_m w_m p_m
    loss = -log p(y) - 0.1 log sum_{m: y in C_m} w_m

`preset=paper` is exactly this. The defaults depart from it to train in a minute on a CPU: they read sentence
by sentence, adapt the top layer alone over a cached trunk, and learn faster. For accuracy they add each
expert's own cross-entropy to the loss, and let experts vote on others' classes at half weight.
docs/methods/sgmoe.md has every difference.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, cast

from radsift.core.arrays import Ints
from radsift.core.card import ModelCard
from radsift.core.errors import InputError
from radsift.embeddings.pinning import encoder_facts, open_backbone
from radsift.methods.base import Examples
from radsift.methods.sgmoe.assignment import Assignment, assign_experts, cluster_reports, shuffle_classes
from radsift.methods.sgmoe.base import NeuralMethod
from radsift.methods.sgmoe.options import EncoderOptions, SgmoeOptions

if TYPE_CHECKING:
    from radsift.embeddings.windows import Windows
    from radsift.methods.sgmoe.mixture import Mixture
    from radsift.methods.sgmoe.network import Network
    from radsift.methods.sgmoe.trunk import Trunk


class Encoder(NeuralMethod):
    options_type: ClassVar[type[EncoderOptions]] = EncoderOptions

    def prepare(self, examples: Examples, learning: Ints, seed: int) -> tuple["Network", "Windows"]:
        from radsift.methods.sgmoe.experts import Experts

        network = Experts(self.task, self.options, self._trunk(embeds=False), 1, seed)
        if len(self.task.targets) > 1:
            network.start_from_counts(examples.truth()[learning].sum(axis=0))
        return network, network.read(examples.corpus)

    def rebuild(self) -> "Network":
        from radsift.methods.sgmoe.experts import Experts

        return Experts(self.task, self.options, self._trunk(embeds=False), 1, 0)

    def describe(self) -> ModelCard:
        card = super().describe()
        return replace(card, facts=encoder_facts(self.options.encoder, self.arrays) | card.facts)

    def _trunk(self, embeds: bool) -> "Trunk":
        from radsift.methods.sgmoe.trunk import share_trunk

        backbone = open_backbone(self.options.encoder, self.options.precision, self.arrays)
        depth = max(len(backbone.layers) - self.options.layers, 0) if self.options.layers else 0
        return share_trunk(backbone, depth, embeds)


class Sgmoe(Encoder):
    options_type = SgmoeOptions

    def prepare(self, examples: Examples, learning: Ints, seed: int) -> tuple["Network", "Windows"]:
        from radsift.methods.sgmoe.experts import read_windows
        from radsift.methods.sgmoe.mixture import Mixture, embed_reports

        if len(self.task.targets) > 1:
            raise InputError(
                f"sgmoe gives each report one class, but there are {len(self.task.targets)} label columns. "
                "Add --set combine=true to make a class of each combination of findings, "
                "or use --method encoder, which answers every column."
            )
        trunk, codes = self._trunk(embeds=True), examples.codes[learning, 0]
        windows = read_windows(trunk, examples.corpus, self.options.by)
        embeddings = embed_reports(trunk, windows.take(learning), self.options)
        clustering = cluster_reports(embeddings, self.options, seed)
        roles = assign_experts(clustering, codes, self.task.bounds[-1])
        if self.options.assignment == "random":
            roles = shuffle_classes(roles, seed)
        self._learned_from = (examples.corpus.take(learning), codes, embeddings, clustering)
        return Mixture(self.task, self.options, trunk, roles, seed), windows

    def rebuild(self) -> "Network":
        from radsift.methods.sgmoe.mixture import Mixture

        return Mixture(self.task, self.options, self._trunk(embeds=True), self.roles, 0)

    @property
    def roles(self) -> Assignment:
        return Assignment(*(self.arrays[name] for name in Assignment._fields))

    def describe(self) -> ModelCard:
        from radsift.methods.sgmoe.card import describe_mixture
        from radsift.methods.sgmoe.network import in_passes

        corpus, codes, embeddings, clustering = vars(self).pop("_learned_from")
        mixture, card = cast("Mixture", self.network), super().describe()
        weights = in_passes(lambda part: mixture.consult(part)[0].exp(), mixture.read(corpus))
        own = describe_mixture(self.task.targets[0], self.roles, clustering, weights, embeddings, codes)
        return replace(own, facts=card.facts | own.facts)
