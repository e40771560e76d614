"""A small transformer in numpy, which answers one request after another. See docs/recipes.md."""

import functools

import numpy as np

WIDTH, HEADS, BLOCKS, WORDS = 128, 4, 4, 4000
random = np.random.default_rng(1)


class Linear:
    def __init__(self, inputs, outputs):
        self.shape = inputs, outputs

    @functools.cached_property
    def weights(self):
        """Loaded at the first request, which is therefore slow."""
        return random.normal(0, 0.05, self.shape).astype(np.float32)

    def forward(self, x):
        return x @ self.weights


class Norm:
    def forward(self, x):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


class Gelu:
    def forward(self, x):
        return 0.5 * x * (1 + np.tanh(0.7978846 * (x + 0.044715 * x**3)))


class Attention:
    def __init__(self):
        self.project, self.combine = Linear(WIDTH, 3 * WIDTH), Linear(WIDTH, WIDTH)

    def forward(self, x):
        q, k, v = self.project.forward(x).reshape(len(x), 3, HEADS, -1).transpose(1, 2, 0, 3)
        scores = np.exp(q @ k.transpose(0, 2, 1) / (WIDTH / HEADS) ** 0.5)
        mixed = scores / scores.sum(-1, keepdims=True) @ v
        return self.combine.forward(mixed.transpose(1, 0, 2).reshape(x.shape))


class Model:
    def __init__(self):
        self.words = random.normal(0, 1, (WORDS, WIDTH)).astype(np.float32)
        self.branches = []
        for _ in range(BLOCKS):
            widen, narrow = Linear(WIDTH, 4 * WIDTH), Linear(4 * WIDTH, WIDTH)
            self.branches += [Norm(), Attention()], [Norm(), widen, Gelu(), narrow]
        self.head = Linear(WIDTH, WORDS)

    def predict(self, tokens):
        x = self.words[tokens]
        for branch in self.branches:
            change = x
            for layer in branch:
                change = layer.forward(change)
            x = x + change
        return int(self.head.forward(x[-1]).argmax())


model = Model()
for request in range(30):
    model.predict(random.integers(WORDS, size=16 if request % 3 else 64))
