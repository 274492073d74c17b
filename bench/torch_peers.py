"""The PyTorch peers: `torch_peers.py JOB FOLDER`, on the files that `evenhand split` wrote.

Prints the seconds of the job alone, and its accuracy on the test rows. The models have
evenhand's sizes, and train in large batches by fused Adam on all cores. fairlisa and topk
start from the vectors that `evenhand export` wrote to the same folder.
"""

import csv
import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

DIM, K = 64, 15
ATTRIBUTES = ("gender", "age", "occupation")

# A job trains, and returns what measures its accuracy.
Quality = Callable[[], float]
Predict = Callable[[Tensor, Tensor], Tensor]


class Data:
    """The split, with users and items numbered as in the training rows. Other rows are dropped."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        rows = self.read("train")[1]
        self.users, self.items = ({id_: n for n, id_ in enumerate(sorted({r[c] for r in rows}))} for c in (0, 1))
        self.user, self.item, self.value = self._numbered(rows)
        self.test = self._numbered(self.read("test")[1])
        self.mean = self.value.mean()

    def read(self, name: str) -> tuple[list[str], list[list[str]]]:
        """Return a file's header and rows."""
        with (self.folder / f"{name}.csv").open(newline="", encoding="utf-8") as file:
            header, *rows = csv.reader(file)
        return header, rows

    def column(self, name: str, column: str, ids: dict[str, int]) -> list[str]:
        """Return a column of the users' or items' file, in the order of their numbers."""
        header, rows = self.read(name)
        cells = {row[0]: row[header.index(column)] for row in rows}
        return [cells.get(id_, "") for id_ in ids]

    def vectors(self, name: str, ids: dict[str, int]) -> Tensor:
        """Return exported vectors, whose dot products are the base model's scores."""
        rows = {row[0]: row[1:] for row in self.read(name)[1]}
        return torch.tensor([[float(x) for x in rows[id_]] for id_ in ids])

    def _numbered(self, rows: list[list[str]]) -> tuple[Tensor, Tensor, Tensor]:
        rows = [r for r in rows if r[0] in self.users and r[1] in self.items]
        columns = [self.users[r[0]] for r in rows], [self.items[r[1]] for r in rows]
        return *map(torch.tensor, columns), torch.tensor([float(r[2]) if len(r) > 2 else 1.0 for r in rows])

    def rmse(self, predict: Predict) -> Quality:
        """Return the measure of a model of ratings."""
        user, item, value = self.test
        return lambda: functional.mse_loss(predict(user, item).clamp(value.min(), value.max()), value).sqrt().item()


def table(rows: int, width: int, spread: float = 0.03) -> nn.Parameter:
    """Return an embedding."""
    return nn.Parameter(spread * torch.randn(rows, width))


def layers(*widths: int, activation: type[nn.Module] = nn.LeakyReLU) -> nn.Sequential:
    """Return a perceptron."""
    stack = [m for n in range(1, len(widths)) for m in (nn.Linear(widths[n - 1], widths[n]), activation())]
    return nn.Sequential(*stack[:-1])


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    """Take one step."""
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def fit(
    d: Data, weights: Iterable[Tensor], loss: Callable[..., Tensor], epochs: int, batches: int, rate: float
) -> None:
    """Minimise loss(user, item, value) over shuffled batches, at a rate that falls to 0."""
    adam = torch.optim.Adam(weights, rate, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(adam, 1, 0, epochs * batches)
    for _ in range(epochs):
        for at in torch.randperm(len(d.user)).tensor_split(batches):
            descend(adam, loss(d.user[at], d.item[at], d.value[at]))
            schedule.step()


def factorisation(
    d: Data, mlp: nn.Sequential | None, graph: Callable[[Tensor], Tensor], epochs: int, batches: int
) -> Quality:
    """Fit biased factors, which pass through graph, plus an optional MLP. Items follow the users in one table."""
    first_item = len(d.users)
    vectors, biases = table(first_item + len(d.items), DIM - 2), table(first_item + len(d.items), 1)
    counts = torch.cat([d.user.bincount(), d.item.bincount()])[:, None]

    def predict(user: Tensor, item: Tensor, every: Tensor) -> Tensor:
        p, q = every.index_select(0, user), every.index_select(0, item + first_item)
        product = p * q
        score = product.sum(1, keepdim=True) + biases.index_select(0, user) + biases.index_select(0, item + first_item)
        return d.mean + (score if mlp is None else score + mlp(torch.cat([p, q, product], 1))).squeeze(1)

    def loss(user: Tensor, item: Tensor, value: Tensor) -> Tensor:
        every = graph(vectors)
        # The decay of each row's vectors, summed over the table, which is smaller than a batch.
        decay = 0.055 * (counts * every.square()).sum() / len(d.user)
        if mlp:  # Otherwise it learns to undo the vectors' decay.
            decay += 0.01 * sum(layer.weight.square().sum() for layer in mlp[::2])
        return functional.mse_loss(predict(user, item, every), value) + decay

    fit(d, [vectors, biases, *(mlp.parameters() if mlp else ())], loss, epochs, batches, 0.02)
    return d.rmse(lambda user, item: predict(user, item, graph(vectors)))


def pmf(d: Data) -> Quality:
    """Biased matrix factorisation."""
    return factorisation(d, None, nn.Identity(), epochs=10, batches=40)


def ncf(d: Data) -> Quality:
    """Factors and an MLP over both vectors and their product (He et al. 2017)."""
    return factorisation(d, layers(3 * (DIM - 2), 32, 16, 1), nn.Identity(), epochs=10, batches=40)


def lightgcn(d: Data) -> Quality:
    """The mean of three layers of normalised propagation (He et al. 2020)."""
    item = d.item + len(d.users)
    edges = torch.stack([torch.cat([d.user, item]), torch.cat([item, d.user])])
    scale = edges[0].bincount().float().rsqrt()
    graph = torch.sparse_coo_tensor(edges, scale[edges[0]] * scale[edges[1]]).coalesce().to_sparse_csr()

    class Propagate(torch.autograd.Function):
        """The map is symmetric, so its gradient needs no transposed graph."""

        @staticmethod
        def forward(_: object, x: Tensor) -> Tensor:
            return (x + graph @ (x + graph @ x)) / 3

        backward = forward

    return factorisation(d, None, Propagate.apply, epochs=15, batches=20)


def lists(d: Data, users: Tensor, items: Tensor) -> Tensor:
    """Return each user's top K, without the training items."""
    scores = users @ items.T
    scores[d.user, d.item] = -torch.inf
    return scores.topk(K).indices


def bpr(d: Data) -> Quality:
    """Pairwise ranking against five sampled items (Rendle et al. 2009)."""
    users, items = table(len(d.users), DIM), table(len(d.items), DIM)

    def loss(user: Tensor, item: Tensor, _: Tensor) -> Tensor:
        pairs = torch.cat([item[:, None], torch.randint(len(items), (len(item), 5))], 1)
        p, q = users.index_select(0, user), items.index_select(0, pairs.flatten()).view(-1, 6, DIM)
        scores = (q * p[:, None]).sum(2)
        decay = 0.005 * (p.square().sum() + q.square().sum() / 3) / len(user)
        return functional.softplus(scores[:, 1:] - scores[:, :1]).mean() + decay

    def f1() -> float:
        liked = torch.zeros(len(users), len(items))
        liked[d.test[:2]] = 1
        hits, held = liked.gather(1, lists(d, users, items)).sum(1), liked.sum(1)
        precision, recall = hits[held > 0].mean() / K, (hits / held)[held > 0].mean()
        return (2 * precision * recall / (precision + recall)).item()

    fit(d, [users, items], loss, epochs=15, batches=50, rate=0.01)
    return f1


def ncd(d: Data) -> Quality:
    """Neural cognitive diagnosis (Wang et al. 2020)."""
    listed = [cell.split("|") for cell in d.column("items", "skills", d.items)]
    names = sorted({name for cell in listed for name in cell})
    skills = torch.tensor([[float(name in cell) for name in names] for cell in listed])
    # A user's masteries share a level, without which few answers are overfitted.
    level, mastery = table(len(d.users), 1), table(len(d.users), len(names))
    difficulty, sharpness = table(len(d.items), len(names)), table(len(d.items), 1)
    mlp = layers(len(names), 16, 8, 1, activation=nn.Sigmoid)
    for layer in mlp[::2]:
        nn.utils.parametrize.register_parametrization(layer, "weight", nn.ReLU())
        nn.init.uniform_(layer.parametrizations.weight.original, 0, 8 / layer.in_features)
        nn.init.constant_(layer.bias, 0 if layer is mlp[0] else -2)

    def predict(user: Tensor, item: Tensor) -> Tensor:
        gap = (level + mastery).sigmoid().index_select(0, user) - difficulty.sigmoid().index_select(0, item)
        return mlp(gap * (10 * sharpness.sigmoid() * skills).index_select(0, item)).squeeze(1)

    def loss(user: Tensor, item: Tensor, value: Tensor) -> Tensor:
        prior = (2 * level.square().sum() + 10 * mastery.square().sum()) / len(d.user)
        return functional.binary_cross_entropy_with_logits(predict(user, item), value) + prior

    def auc() -> float:
        user, item, value = d.test
        right = value[predict(user, item).argsort()].double()
        return ((right * (1 - right).cumsum(0)).sum() / right.sum() / (1 - right).sum()).item()

    fit(d, [level, mastery, difficulty, sharpness, *mlp.parameters()], loss, epochs=20, batches=40, rate=0.03)
    return auc


def fairlisa(d: Data, users: Tensor, items: Tensor) -> Quality:
    """A narrow filter and the item side, against a discriminator for each attribute (Zhang et al. 2023).

    Every label is known, as in evenhand's job, so the entropy term has no users.
    """
    width, steps = 8, 400
    columns = [d.column("users", name, d.users) for name in ATTRIBUTES]
    labels = [torch.tensor([*map({c: n for n, c in enumerate(sorted(set(cells)))}.get, cells)]) for cells in columns]
    balance = [1 / label.bincount() for label in labels]
    critics = nn.ModuleList(layers(width, 32, 32, len(weights)) for weights in balance)

    # The filter starts as the map to the directions that move scores most.
    centred = users - users.mean(0)
    directions, spread, _ = torch.linalg.svd(centred @ torch.linalg.qr(items).R.T, full_matrices=False)
    inputs, leading = directions * spread / spread[1] * len(users) ** 0.5, torch.eye(width, users.shape[1])
    narrow = layers(users.shape[1], 32, width)
    with torch.no_grad():
        narrow[0].weight[: 2 * width] = torch.cat([leading, -leading])
        narrow[2].weight.copy_(functional.pad(torch.cat([torch.eye(width), -torch.eye(width)], 1), (0, 32 - 2 * width)))
        narrow[0].bias.zero_()
        narrow[2].bias.zero_()
    side = nn.Parameter(items @ torch.linalg.lstsq(inputs[:, :width], centred).solution.T)
    bias = nn.Parameter(items @ users.mean(0))

    def predict(user: Tensor, item: Tensor, filtered: Tensor) -> Tensor:
        return (filtered.index_select(0, user) * side.index_select(0, item)).sum(1) + bias.index_select(0, item)

    def detection(filtered: Tensor) -> Tensor:
        root = torch.linalg.cholesky(filtered.T.cov() + 1e-4 * torch.eye(width))
        white = torch.linalg.solve_triangular(root.T, filtered - filtered.mean(0), upper=True, left=False)
        each = zip(critics, labels, balance, strict=True)
        return sum(2 / len(w) * functional.cross_entropy(critic(white), label, w) for critic, label, w in each)

    own = torch.optim.Adam([*narrow.parameters(), side, bias], 0.003, (0.5, 0.999), fused=True)
    theirs = torch.optim.Adam(critics.parameters(), 0.003, (0.5, 0.999), weight_decay=0.001, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(own, 1, 0, steps)
    for step in range(steps):
        filtered = narrow(inputs + 0.3 * torch.randn_like(inputs))
        for _ in range(3 if step else 100):
            descend(theirs, detection(filtered.detach()))
        at = torch.randint(len(d.user), (32768,))
        task = functional.mse_loss(predict(d.user[at], d.item[at], filtered), d.value[at])
        descend(own, task + 20 * side.square().sum() / len(d.user) - 5 * detection(filtered))
        schedule.step()
    return d.rmse(lambda user, item: predict(user, item, narrow(inputs)))


def topk(d: Data, users: Tensor, items: Tensor) -> Quality:
    """Ten passes over all users."""
    for _ in range(10):
        lists(d, users, items)
    return lambda: 0


def main(name: str, folder: str) -> None:
    """Time one job."""
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    d = Data(Path(folder))
    job = {job.__name__: job for job in (pmf, ncf, lightgcn, bpr, ncd, fairlisa, topk)}[name]
    base = (d.vectors("user-vectors", d.users), d.vectors("item-vectors", d.items)) if job in (fairlisa, topk) else ()
    torch.optim.Adam([table(1, 1)])  # The first optimiser spends seconds on imports.
    start = time.perf_counter()
    quality = job(d, *base)
    seconds = time.perf_counter() - start
    with torch.no_grad():
        print(json.dumps({"seconds": seconds, "quality": quality(), "passes": 10 if job is topk else 1}))


if __name__ == "__main__":
    main(*sys.argv[1:])
