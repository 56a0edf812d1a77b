"""SGMoE written the plain way, with peft: fp32, padded batches, and a whole encoder pass for each expert.

The tests hold radsift's paper preset to it, and sgmoe_speed.py times it. It shares no code with radsift.
"""

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from torch import nn
from transformers import AutoModel, AutoTokenizer


class Reference(nn.Module):
    def __init__(self, name, texts, labels, clusters=range(2, 17), seed=0):
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.frozen = AutoModel.from_pretrained(name).requires_grad_(False)
        self.classes, width = int(max(labels)) + 1, self.frozen.config.hidden_size

        # 1. Embed, and cluster with the N of the best silhouette.
        batches = (self.tokenize(texts[start : start + 32]) for start in range(0, len(texts), 32))
        embeddings = torch.cat([self.embed(batch) for batch in batches]).numpy()
        fitted = [KMeans(count, n_init=3, random_state=seed).fit(embeddings) for count in clusters]
        best = max(fitted, key=lambda each: silhouette_score(embeddings, each.labels_))
        self.centroids = torch.tensor(best.cluster_centers_)

        # 2. Each expert's clusters and classes.
        self.roles, single_clusters, single_classes = [], [], set()
        for j in range(best.n_clusters):
            shares = [np.mean(best.labels_[labels == i] == j) for i in range(self.classes)]
            kept = [i for i, share in enumerate(shares) if share >= 1 / best.n_clusters]
            if len(kept) > 1:
                self.roles.append(([j], kept))
            elif kept:
                single_clusters.append(j)
                single_classes.update(kept)
        if single_clusters:
            self.roles.append((single_clusters, sorted(single_classes)))

        # 3. An adapter and a head for each.
        self.experts, self.heads = nn.ModuleList(), nn.ModuleList()
        for number, (_, kept) in enumerate(self.roles):
            torch.manual_seed(seed + number)
            lora = LoraConfig(r=16, lora_alpha=32, target_modules=["query", "value"])
            self.experts.append(get_peft_model(AutoModel.from_pretrained(name), lora))
            self.heads.append(nn.Linear(width, len(kept)))
        self.gate = nn.Sequential(
            nn.Linear(width * (1 + len(self.roles)), 128),
            nn.ReLU(),
            nn.Linear(128, 64),
            nn.ReLU(),
            nn.Linear(64, len(self.roles)),
        )
        # The paper names no dropout.
        self.eval()

    def tokenize(self, texts):
        return self.tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")

    def embed(self, batch):
        mask = batch["attention_mask"][..., None]
        return (self.frozen(**batch).last_hidden_state * mask).sum(dim=1) / mask.sum(dim=1)

    def forward(self, texts):
        """The classes' probabilities, and the experts' weights."""
        batch = self.tokenize(texts)
        embedding = self.embed(batch)
        encodings = [expert(**batch).last_hidden_state[:, 0] for expert in self.experts]
        routed = torch.zeros(len(texts), len(self.roles), self.classes)
        for number, (_, kept) in enumerate(self.roles):
            routed[:, number, kept] = self.heads[number](encodings[number]).softmax(dim=1)

        # 4. The two gates.
        distances = (embedding[:, None] - self.centroids).norm(dim=2)
        nearest = torch.stack([distances[:, own].amin(dim=1) for own, _ in self.roles], dim=1)
        learned = self.gate(torch.cat([embedding, *encodings], dim=1)).softmax(dim=1)
        weights = ((-nearest).softmax(dim=1) + learned) / 2
        return (weights[..., None] * routed).sum(dim=1), weights

    def loss(self, texts, labels):
        """5. Cross-entropy, and the gating loss."""
        chances, weights = self(texts)
        holds = torch.tensor([[label in kept for _, kept in self.roles] for label in labels.tolist()])
        classification = -chances[range(len(texts)), labels.tolist()].log().mean()
        return classification + 0.1 * -(weights * holds).sum(dim=1).log().mean()
