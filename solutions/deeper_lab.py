"""The second homework's experiments, which run your own functions. There is nothing to fill in here.

In a terminal, run a module, as in `python -m exercises.ex8_directions`; `--help` lists its options.
In a notebook, hand an experiment your names, as in `deeper_lab.direction_experiment(globals(), seeds=2)`.
"""

from collections.abc import Callable, Iterable
from statistics import mean, median
from typing import Any

import torch
from torch import Tensor, nn

from .lab import RUNS, LabError, Run, check, collect, find, main, present
from .lab.display import GREY, doubt_unless, draw_accuracies, positive, say
from .lab.runs import rehearse
from .lab.work import Namespace, trying
from .reviews import PLACES
from .sentences import ALPHABET, training_text

__all__ = [
    "backward_experiment",
    "direction_experiment",
    "eigenbasis_experiment",
    "main",
    "repair_experiment",
    "temperature_experiment",
]

TEMPERATURES = (0.0, 0.5, 1.0, 1.5, 2.0)
SCORES = ("correct", "varied")
DIRECTIONS = {"one_way": "one way", "two_way": "two ways"}
# A mended program ends below this loss, but for a rare spike, and a faulty one above it.
MENDED = 0.05
_WRITER = [
    "language.CharModel",
    "language.next_token_loss",
    "ex7_temperature.sample_sentences",
    "ex7_temperature.text_scores",
]
DELAY = 3

Yours = dict[str, Callable[..., Any]]


def backward_experiment(namespace: Namespace, *, steps: int = 300, seed: int = 0) -> None:
    """Train an RNN with nothing but your rnn_states and rnn_backward: no autograd, and no optimiser."""
    check(steps=steps, seed=seed)
    say(heading := f"An RNN learns to repeat its input {DELAY} steps later, from your rnn_backward alone.")
    with trying("rnn_states or rnn_backward"), torch.no_grad():
        states, backward = find(namespace, "bptt.rnn_states"), find(namespace, "bptt.rnn_backward")
        losses, weights = {}, {}
        for name, reach in (("your rnn_backward", None), ("the same, cut off after one step", 1)):
            torch.manual_seed(seed)
            losses[name], weights[name] = _descend(states, backward, steps, reach)
        xs, wanted = _delayed(40)
        answers = {name: states(xs, *found)[:, 0].float() for name, found in weights.items()}
    errors = {
        name: ((got - wanted).square().sum() / wanted.square().sum()).item() for name, got in answers.items()
    }
    rows = [
        ["gradient", "error, if silence is 1"],
        *([name, f"{error:.3f}"] for name, error in errors.items()),
    ]

    def draw(curves: Any, example: Any) -> None:
        example.plot(range(1, 41), wanted.tolist(), color="#d5d9df", linewidth=6, label="wanted")
        for name in losses:
            curves.semilogy(positive(losses[name]), linewidth=0.8)
            example.plot(range(1, 41), answers[name].tolist(), linewidth=1.4, label=name)
        curves.set(title="Learning", xlabel="update", ylabel="mean squared error")
        example.set(title="Unit 0 afterwards, on a new sequence", xlabel="time step")
        example.figure.legend(loc="outside lower center", ncols=3)

    look_for = (
        "With your gradient the error falls to a small part of where it began, and unit 0 traces the wanted "
        "line. Cut off from the steps before, the same gradient teaches the network far less."
    )
    present("backward", heading, rows, draw, panels="ab", look_for=look_for)
    whole, cut = errors.values()
    doubt_unless(whole < 0.05 and cut > 5 * whole, "rnn_states and rnn_backward")


def _delayed(length: int) -> tuple[Tensor, Tensor]:
    xs = torch.rand(length, 1) - 0.5
    return xs, torch.cat([torch.zeros(DELAY), xs[:-DELAY, 0]])


def _descend(states: Callable, backward: Callable, steps: int, reach: int | None) -> tuple[list[float], list]:
    """Plain gradient descent. Unit 0 is the answer, so there is no head that could do the learning."""
    weights, losses = [0.3 * torch.randn(8, 1), 0.2 * torch.randn(8, 8), torch.zeros(8)], []
    for _ in range(steps):
        xs, wanted = _delayed(20)
        hs = states(xs, *weights).float()
        dhs = torch.zeros_like(hs)
        dhs[:, 0] = 2 * (hs[:, 0] - wanted) / len(xs)
        losses.append((hs[:, 0] - wanted).square().mean().item())
        # Handed zeros for W_hh, a backward pass carries nothing from a step to the one before.
        _, *gradients = backward(dhs, xs, hs, weights[0], weights[1] * (reach is None))
        gradients = [torch.as_tensor(gradient).float() for gradient in gradients]
        if [gradient.shape for gradient in gradients] != [weight.shape for weight in weights]:
            raise LabError("rnn_backward must give each gradient the shape of its value. Do its tests pass?")
        weights = [weight - 0.3 * gradient for weight, gradient in zip(weights, gradients, strict=True)]
    return losses, weights


def eigenbasis_experiment(namespace: Namespace) -> None:
    """Follow W^n x as it turns towards the eigenvector whose eigenvalue is largest in size."""
    lams, V = torch.tensor([0.9, -1.1, 0.5]), torch.tensor([[1.0, 1, 0], [0, 1, 1], [1, 0, 2]])
    x, powers = V @ torch.tensor([1, 0.05, 2]), range(41)
    with trying("power_from_eigenpairs or eigen_coordinates"):
        power = find(namespace, "eigenbasis.power_from_eigenpairs")
        coordinates = find(namespace, "eigenbasis.eigen_coordinates")
        vectors = [torch.as_tensor(power(lams, V, x, n)).float() for n in powers]
        sizes = torch.stack([torch.as_tensor(coordinates(V, vector)).abs() for vector in vectors])
        shares = (sizes / sizes.sum(dim=1, keepdim=True)).tolist()
    names = [f"eigenvalue {lam:.2g}" for lam in lams.tolist()]
    say(heading := "Each eigenvector's share in the coordinates of W^n x.")
    rows = [[str(n), *(f"{share:.1%}" for share in shares[n])] for n in (0, 5, 10, 20, 40)]

    def draw(axes: Any) -> None:
        axes.stackplot(powers, *zip(*shares, strict=True), labels=names)
        axes.set(title="The largest eigenvalue wins", xlabel="n", ylabel="share in the coordinates")
        axes.set(xlim=(0, powers[-1]), ylim=(0, 1))
        axes.figure.legend(loc="outside lower center", ncols=3)

    present("eigenbasis", heading, [["n", *names], *rows], draw)


def repair_losses(namespace: Namespace, seed: int) -> dict[str, list[float]]:
    """Train each program on a small problem that it solves once it is mended."""
    draws = torch.Generator().manual_seed(seed)
    stream, xs = torch.randn(600, 64, 1, generator=draws), torch.randn(256, 12, 1, generator=draws)
    lengths = torch.randint(3, 12, (256,), generator=draws)
    echo = xs.roll(1, dims=1) * (torch.arange(12) > 0)[:, None]
    padded = echo.where((torch.arange(12) < lengths[:, None])[:, :, None], 9.0)
    problems: dict[str, tuple[Callable[[], nn.Module], int, tuple[Any, ...]]] = {
        "train_on_stream": (lambda: nn.RNN(1, 16), 1, (stream, stream.roll(2, dims=0), 4)),
        "train_tagger": (lambda: nn.RNN(1, 16), 2, (xs, (echo[:, :, 0] > 0).long(), 150)),
        "train_to_recall": (lambda: nn.RNNCell(1, 16), 1, (xs[:, :7], xs[:, 0], 150)),
        "train_on_padded": (lambda: nn.RNN(1, 16, batch_first=True), 1, (xs, padded, lengths, 150)),
    }
    curves = {}
    for name, (make_layer, n_y, data) in problems.items():
        with trying(name):
            torch.manual_seed(seed)
            losses = find(namespace, f"repairs.{name}")(make_layer(), nn.Linear(16, n_y), *data)
            first, *later = map(float, losses)
        curves[name] = [first, *later]
    return curves


def repair_experiment(namespace: Namespace, *, seed: int = 0) -> None:
    """Train with the four programs of repairs.py, and show how far each loss falls."""
    check(seed=seed)
    say(heading := "The four programs, each on a small problem that it solves once it is mended.")
    curves = repair_losses(namespace, seed)
    rows = [[name, f"{losses[0]:.3f}", f"{losses[-1]:.3f}"] for name, losses in curves.items()]

    def draw(axes: Any) -> None:
        for name, losses in curves.items():
            axes.semilogy(losses, label=name)
        axes.axhline(MENDED, color=GREY, linestyle="--", linewidth=1, label="mended: below this")
        axes.set(title="Four programs at work", xlabel="update", ylabel="loss")
        axes.figure.legend(loc="outside lower center", ncols=3)

    look_for = f"A mended program nearly always ends below {MENDED}. Only the checks tell for sure."
    present("repairs", heading, [["program", "first loss", "last loss"], *rows], draw, look_for=look_for)


def _trained_writer(yours: Yours, seed: int, steps: int) -> nn.Module:
    torch.manual_seed(seed)
    model = yours["CharModel"](len(ALPHABET))
    adam = torch.optim.Adam(model.parameters(), lr=0.02)
    for ids in training_text(32 * steps, seed=0).split(32):
        model.zero_grad()
        yours["next_token_loss"](model(ids), ids).backward()
        adam.step()
    return model.eval()


def _writing_scores(yours: Yours, seed: int, steps: int, count: int) -> list[Any]:
    model = _trained_writer(yours, seed, steps)
    with torch.no_grad():
        return [yours["text_scores"](yours["sample_sentences"](model, heat, count)) for heat in TEMPERATURES]


def _writer_tasks(namespace: Namespace) -> Yours:
    return {task.partition(".")[2]: find(namespace, task) for task in _WRITER}


def temperature_runs(
    namespace: Namespace, seeds: Iterable[int], steps: int = 300, count: int = 40
) -> list[Run]:
    """The arms are "correct_0.5", "varied_0.5" and so on."""
    arms: dict[str, tuple[str | int, ...]] = {
        f"{score}_{heat}": (row, column)
        for row, heat in enumerate(TEMPERATURES)
        for column, score in enumerate(SCORES)
    }
    settings = {"yours": _writer_tasks(namespace), "steps": steps, "count": count}
    return [
        Run(
            "text_scores",
            _writing_scores,
            settings | {"seed": seed},
            seed,
            arms,
            steps,
            steps / 100 + count / 6,
        )
        for seed in seeds
    ]


def temperature_experiment(
    namespace: Namespace, *, seeds: int = 5, steps: int = 300, jobs: int | None = None
) -> None:
    """Exercise 7: train your CharModel on a small grammar, and let it write at several temperatures."""
    check(seeds=seeds, steps=steps, jobs=jobs)
    rehearse(temperature_runs(namespace, [0], steps=1, count=1))
    print(f"Exercise 7: what one model writes after {steps} updates.", flush=True)
    with trying("CharModel, next_token_loss or sample_sentences"):
        yours = _writer_tasks(namespace)
        model = _trained_writer(yours, 0, steps)
        samples = {heat: list(yours["sample_sentences"](model, heat, 3)) for heat in TEMPERATURES}
    for heat, sentences in samples.items():
        print(f"\n  temperature {heat:g}", *(f"    {sentence!r}" for sentence in sentences), sep="\n")
    print()
    say(
        heading
        := f"Forty sentences at each temperature, from a model of {steps} updates for each of {seeds} seeds."
    )
    results = collect(temperature_runs(namespace, range(seeds), steps), RUNS / "temperature", jobs)
    shares = {score: [list(results[f"{score}_{heat}"].values()) for heat in TEMPERATURES] for score in SCORES}
    rows = [
        ["temperature", *(f"{score}: mean (range)" for score in SCORES)],
        *(
            [f"{heat:g}", *(_spread(mean, shares[score][k]) for score in SCORES)]
            for k, heat in enumerate(TEMPERATURES)
        ),
    ]

    def draw(axes: Any) -> None:
        for score, by_heat in shares.items():
            percent = 100 * torch.tensor(by_heat)
            (line,) = axes.plot(TEMPERATURES, percent.mean(dim=1).tolist(), label=score)
            axes.plot(TEMPERATURES, percent.tolist(), "o", color=line.get_color(), alpha=0.4, markersize=5)
        axes.set(title="Correct against varied", xlabel="temperature", xticks=TEMPERATURES, ylim=(-4, 104))
        axes.set(ylabel="share of the sentences (%), one dot a seed")
        axes.legend(loc="lower center", ncols=2)

    present("temperature", heading, rows, draw, is_full=seeds >= 5 and steps == 300)


def direction_runs(
    namespace: Namespace, seeds: Iterable[int], length: int = 15, n: int = 1024, steps: int = 100
) -> list[Run]:
    """The arms are "one_way_first", "two_way_first" and so on."""
    function = find(namespace, "ex8_directions.direction_accuracies")
    return [
        Run(
            "direction_accuracies",
            function,
            {"place": place, "seeds": [seed], "length": length, "n": n, "steps": steps},
            seed,
            arms={f"{model}_{place}": (model, 0) for model in DIRECTIONS},
            updates=2 * steps,
            cost=length * steps / 800,
        )
        for seed in seeds
        for place in PLACES
    ]


def direction_experiment(
    namespace: Namespace, *, seeds: int = 5, steps: int = 100, length: int = 15, jobs: int | None = None
) -> None:
    """Exercise 8: read reviews one way and two ways, with the verdict first, in the middle or last."""
    check(seeds=seeds, steps=steps, length=length, jobs=jobs)
    rehearse(direction_runs(namespace, [0], length=1, n=8, steps=1)[:1])
    say(heading := f"Exercise 8: test accuracy on reviews of {4 * length} words, after {steps} updates.")
    results = collect(direction_runs(namespace, range(seeds), length, steps=steps), RUNS / "directions", jobs)
    arms = {
        place: {label: list(results[f"{model}_{place}"].values()) for model, label in DIRECTIONS.items()}
        for place in PLACES
    }
    rows = [
        ["verdict", *(f"{label}: median (range) of {seeds}" for label in DIRECTIONS.values())],
        *([place, *(_spread(median, values) for values in arms[place].values())] for place in PLACES),
    ]

    def draw(*panels: Any) -> None:
        for axes, place in zip(panels, PLACES, strict=True):
            draw_accuracies(axes, arms[place], f"Verdict {place}")

    is_full = seeds >= 5 and (steps, length) == (100, 15)
    present("directions", heading, rows, draw, panels="abc", is_full=is_full)


def _spread(middle: Callable[[list[float]], float], shares: list[float]) -> str:
    return f"{middle(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})"
