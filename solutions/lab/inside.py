"""Looking inside: small networks that are made of your own cells, and trained here in seconds."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .command import check
from .display import BLUE, GREEN, GREY, ORANGE, doubt_unless, positive, present, say
from .work import LabError, Namespace, find, trying

Weights = dict[str, Tensor]
CELLS = {"RNN": "recurrence.rnn_forward", "LSTM": "cells.lstm_cell", "GRU": "cells.gru_cell"}
BATCH = 16
# A gate with this bias and no weights is wide open.
OPEN = 20.0
# On some seeds the usual gradient is longer than 1, and a line there would cut most updates.
LINE = 5.0


class Network:
    """One of your cells with random weights, and a head that turns its state into one number."""

    def __init__(self, namespace: Namespace, kind: str, units: int, inputs: int) -> None:
        self.kind, self.units, self.cell = kind, units, find(namespace, CELLS[kind])
        joined, bias = (units, units + inputs), (units,)
        # In the order of your function's arguments.
        shapes: dict[str, dict[str, tuple[int, ...]]] = {
            "RNN": {"W": joined, "b": bias},
            "LSTM": {f"W_{k}": joined for k in "fico"} | {f"b_{k}": bias for k in "fico"},
            "GRU": {f"W_{k}": joined for k in "zrh"},
        }
        self.weights = {name: self._random(shape) for name, shape in shapes[kind].items()}
        self.head = self._random(bias)

    def _random(self, shape: tuple[int, ...]) -> Tensor:
        """As torch starts its own layers."""
        return (2 * torch.rand(shape) - 1) / self.units**0.5

    def side_by_side(self, copies: int) -> list[Tensor]:
        """Your cell reads one sequence. Unconnected copies of it are one large cell, which reads many."""

        def widened(weight: Tensor) -> Tensor:
            parts = weight.tensor_split([self.units], dim=1)
            return torch.cat([torch.kron(torch.eye(copies), part.contiguous()) for part in parts], dim=1)

        return [widened(w) if w.ndim == 2 else w.repeat(copies) for w in self.weights.values()]

    def answers(self, xs: Tensor, nudges: Tensor | None = None) -> Tensor:
        """Map (step, sequence, input) to (step, sequence). A nudge is added to the memory at each step."""
        weights, states = self.side_by_side(xs.shape[1]), []
        h = c = torch.zeros(xs.shape[1] * self.units)
        no_weights = torch.zeros(len(h), len(h))
        for t, x in enumerate(xs.flatten(1)):
            nudge = 0 if nudges is None else nudges[t].flatten()
            if self.kind == "LSTM":
                h, c = (state.float() for state in self.cell(x, h, c + nudge, *weights))
            elif self.kind == "GRU":
                h = self.cell(x, h + nudge, *weights).float()
            else:
                # rnn_forward starts from zero, so to make one step, the state goes in as part of the input.
                h = self.cell(torch.cat([h + nudge, x])[None], weights[0], no_weights, weights[1]).float()
            states.append(h)
        return torch.stack(states).view(*xs.shape[:2], self.units) @ self.head

    def recurrence(self, xs: Tensor) -> Tensor:
        """The RNN's last states, (sequence, unit), from one call of your rnn_forward."""
        W, b = self.side_by_side(xs.shape[1])
        return self.cell(xs.flatten(1), W[:, len(b) :], W[:, : len(b)], b).float().view(-1, self.units)

    def parameters(self) -> list[Tensor]:
        return [*self.weights.values(), self.head]

    def learn(self, loss_at: Callable[[int], Tensor], lengths: Sequence[int], lr: float) -> Iterator[float]:
        """For each length, yield the loss while its gradients are there, and then make the update."""
        adam = torch.optim.Adam([weight.requires_grad_() for weight in self.parameters()], lr)
        for length in lengths:
            adam.zero_grad()
            (loss := loss_at(length)).backward()
            gradients = [weight.grad for weight in self.parameters()]
            if any(gradient is None or not gradient.isfinite().all() for gradient in gradients):
                name = CELLS[self.kind].partition(".")[2]
                raise LabError(f"A weight gets no finite gradient through {name}. Do its tests pass?")
            yield loss.item()
            adam.step()


def marked_sequences(length: int, marked: Tensor) -> tuple[Tensor, Tensor]:
    """Return inputs [value, marker], and what to answer at each step: the marked value, once it has come."""
    values, steps = 2 * torch.rand(length, len(marked)) - 1, torch.arange(length)[:, None]
    # -1 for "not marked" also serves the GRU as a bias.
    xs = torch.stack([values, torch.where(steps == marked, 1.0, -1.0)], dim=2)
    return xs, values.gather(0, marked[None]) * (steps >= marked)


def growing(length: int, steps: int) -> list[int]:
    """A length for each update. Short sequences come first, as an untrained gradient does not reach far."""
    return [min(length, math.ceil(2 * length * (k + 1) / steps)) for k in range(steps)]


def learn_to_keep(network: Network, lengths: Sequence[int], latest: int, lr: float) -> list[float]:
    """Train on sequences that have their marker in the first `latest` steps. Return the losses."""

    def loss_at(length: int) -> Tensor:
        xs, wanted = marked_sequences(length, torch.randint(latest, (BATCH,)))
        return (network.answers(xs) - wanted).square().mean()

    return list(network.learn(loss_at, lengths, lr))


def gates_experiment(namespace: Namespace, *, length: int = 30, steps: int = 400, seed: int = 0) -> None:
    """Train one unit of your lstm_cell to keep a marked value, and watch its gates."""
    check(length=length, steps=steps, seed=seed)
    say(heading := f"One unit of your lstm_cell learns to keep a marked value, in {steps} updates.")
    marked = length // 4
    with trying("lstm_cell"):
        torch.manual_seed(seed)
        network = Network(namespace, "LSTM", units=1, inputs=2)
        for weight in network.weights.values():
            weight *= 0.3
        network.weights["b_f"] += 1
        losses = learn_to_keep(network, [length] * steps, math.ceil(length / 2), lr=0.05)
        xs = marked_sequences(length, torch.tensor([marked]))[0][:, 0]
        runs = {}
        for value in (1, -1):
            xs[marked, 0] = value
            runs[value] = _watch(network, xs)
    shown = sorted({max(marked - 1, 0), marked, min(marked + 1, length - 1), length - 1})
    rows = [["step", *runs[1]]] + [
        [
            f"{t + 1}" + " (marked)" * (t == marked),
            *(f"{runs[1][k][t]:.2f} / {runs[-1][k][t]:5.2f}" for k in runs[1]),
        ]
        for t in shown
    ]

    def draw(curve: Any, *lanes: Any) -> None:
        curve.semilogy(positive(losses), color=GREEN, linewidth=1)
        curve.set(title="Your cell learns", xlabel="update", ylabel="mean squared error")
        for axes, name in zip(lanes, runs[1], strict=True):
            axes.axvspan(marked + 0.5, marked + 1.5, color="#fbe9b7", linewidth=0, label="the marker")
            for value, colour, width in ((1, "#8fb4ea", 5), (-1, ORANGE, 1.6)):
                line = {"color": colour, "linewidth": width, "label": f"marked value {value:+}"}
                axes.plot(range(1, length + 1), runs[value][name], **line)
            axes.set_ylabel(name.replace(" ", "\n"), rotation=0, ha="right", va="center")
            axes.tick_params(labelbottom=axes is lanes[-1])
            axes.set(**({"ylim": (-0.12, 1.12), "yticks": (0, 1)} if "gate" in name else {"ymargin": 0.15}))
        lanes[0].set(title="Inside it, on two sequences that differ in one value")
        lanes[-1].set(xlabel="time step")
        curve.figure.legend(*lanes[0].get_legend_handles_labels(), loc="outside lower right", ncols=3)

    look_for = (
        "The input gate opens for the marker and is shut for the noise after it, while the forget gate "
        "stays near 1. So the two cell states part at the marker, and stay apart to the end."
    )
    present("gates", heading, rows, draw, panels="abb;acc;add;aee;aff", look_for=look_for)
    gaps = [abs(up - down) for up, down in zip(runs[1]["cell state"], runs[-1]["cell state"], strict=True)]
    is_shown = gaps[-1] > 0.7 * gaps[marked] > 0.2 and all(
        run["input gate"][marked] > 0.5
        and max(run["input gate"][marked + 1 :], default=0) < 0.1
        and min(run["forget gate"][marked + 1 :], default=1) > 0.9
        for run in runs.values()
    )
    doubt_unless(is_shown, "lstm_cell")


@torch.no_grad()
def _watch(network: Network, xs: Tensor) -> dict[str, list[float]]:
    """Your cell does not return its gates, but each can be read from it when the others are held still."""
    zero, one, no_weights = torch.zeros(1), torch.ones(1), torch.zeros(1, 3)
    h, c, rows = zero, zero, []

    def step(x: Tensor, c: Tensor, **held: Tensor) -> list[Tensor]:
        return [state.float() for state in network.cell(x, h, c, *(network.weights | held).values())]

    for x in xs:
        forget = step(x, one, W_c=no_weights, b_c=zero)[1]
        write = step(x, zero, W_c=no_weights, b_c=OPEN * one)[1]
        tell = step(x, OPEN * one, W_f=no_weights, b_f=OPEN * one)[0]
        h, c = step(x, c)
        rows.append([float(value) for value in (x[0], write, forget, tell, c)])
    names = ("value", "input gate", "forget gate", "output gate", "cell state")
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def gradient_experiment(namespace: Namespace, *, length: int = 40, steps: int = 200, seed: int = 0) -> None:
    """Follow the gradient back through your RNN, LSTM and GRU, before and after training."""
    check(length=length, steps=steps, seed=seed)
    say(
        heading := f"Your three cells learn to keep their first input for {length} steps, in {steps} updates."
    )
    networks, before, after, errors = {}, {}, {}, {}
    for kind, task in CELLS.items():
        with trying(task):
            torch.manual_seed(seed)
            networks[kind] = Network(namespace, kind, units=8, inputs=2)
            before[kind] = _gradient_by_step(networks[kind], length)[0]
    for kind, network in networks.items():
        with trying(CELLS[kind]):
            torch.manual_seed(seed)
            learn_to_keep(network, growing(length, steps), 1, lr=0.02)
            after[kind], errors[kind] = _gradient_by_step(network, length)
    rows = [["cell", "gradient at step 1, before", "after", "error, if guessing is 1"]] + [
        [kind, f"{before[kind][0]:.1e}", f"{after[kind][0]:.1e}", f"{errors[kind]:.3f}"] for kind in CELLS
    ]

    def draw(left: Any, right: Any) -> None:
        right.sharey(left)
        for axes, title, curves in ((left, "Before training", before), (right, "After training", after)):
            for kind, sizes in curves.items():
                axes.semilogy(range(1, length + 1), positive(sizes), label=kind)
            axes.set(title=title, xlabel="time step")
            axes.grid(alpha=0.25)
        left.set(ylabel="gradient of the last answer by the state")
        left.set_ylim(bottom=max(left.get_ylim()[0], min(sizes[0] for sizes in before.values()) / 100))
        left.legend(loc="lower right")

    look_for = (
        "Read each curve from right to left, as the gradient travels. Before training it fades by a steady "
        "factor a step in all three cells, so gates alone are no cure. After training, the LSTM and the GRU "
        "carry it all the way back, and the plain RNN still loses nearly all of it."
    )
    present("gradient", heading, rows, draw, panels="ab", look_for=look_for)
    fades = [sizes[0] < 0.01 * sizes[-1] for sizes in (*before.values(), after["RNN"])]
    lasts = [after[kind][0] > 0.3 * after[kind][-1] for kind in ("LSTM", "GRU")]
    doubt_unless(all(fades + lasts), "rnn_forward, lstm_cell and gru_cell")


def _gradient_by_step(network: Network, length: int) -> tuple[list[float], float]:
    """Return the gradient's median length at each step, and the last error over that of saying 0."""
    xs, wanted = marked_sequences(length, torch.zeros(2 * BATCH, dtype=torch.int64))
    nudges = torch.zeros(length, 2 * BATCH, network.units, requires_grad=True)
    last = network.answers(xs, nudges)[-1]
    (gradient,) = torch.autograd.grad(last.sum(), nudges)
    error = (last.detach() - wanted[-1]).square().sum() / wanted[-1].square().sum()
    return gradient.double().norm(dim=2).median(dim=1).values.tolist(), error.item()


def signed_sequences(length: int) -> Tensor:
    """Noise that starts with the +1 or -1 to remember, as (step, sequence, 1)."""
    xs = torch.randn(length, BATCH, 1)
    return torch.cat([xs[:1].sign(), xs[1:]])


def sign_loss(network: Network, length: int) -> Tensor:
    xs = signed_sequences(length)
    return (network.recurrence(xs) @ network.head - xs[0, :, 0]).square().mean()


def eigenvalue_experiment(namespace: Namespace, *, length: int = 20, steps: int = 300, seed: int = 0) -> None:
    """Train your rnn_forward, and set the eigenvalues of W_hh beside your bptt_jacobian."""
    check(length=length, steps=steps, seed=seed)
    say(heading := f"Your rnn_forward learns to keep the sign of its first input, in {steps} updates.")
    with trying("rnn_forward, bptt_jacobian or spectral_radius"):
        torch.manual_seed(seed)
        network = Network(namespace, "RNN", units=16, inputs=1)
        stages = {"before": _spectrum(namespace, network, length)}
        list(network.learn(partial(sign_loss, network), growing(length, steps), lr=0.01))
        stages["after"] = _spectrum(namespace, network, length)
    rows = [["training", "spectral radius", f"radius^{length}", f"Jacobian's norm over {length} steps"]] + [
        [stage, f"{radius:.2f}", f"{powers[-1]:.1e}", f"{norms[-1]:.1e}"]
        for stage, (_, radius, powers, norms) in stages.items()
    ]

    def draw(plane: Any, growth: Any) -> None:
        angles = torch.linspace(0, 2 * math.pi, 200)
        plane.fill(angles.cos().tolist(), angles.sin().tolist(), color="#e8edf5", label="the unit circle")
        for (stage, (values, _, powers, norms)), colour in zip(stages.items(), (BLUE, ORANGE), strict=True):
            plane.plot(
                values.real.tolist(), values.imag.tolist(), "o", color=colour, ms=5, label=f"{stage} training"
            )
            back = range(1, length + 1)
            growth.semilogy(
                back, positive(powers), "--", color=colour, linewidth=1.2, label=f"radius$^k$, {stage}"
            )
            growth.semilogy(back, positive(norms), color=colour, label=f"your Jacobian's norm, {stage}")
        plane.set(
            title="The eigenvalues of $W_{hh}$", xlabel="real part", ylabel="imaginary part", ymargin=0.4
        )
        plane.set_aspect("equal", adjustable="datalim")
        plane.legend(loc="upper right")
        growth.axhline(1, color=GREY, linewidth=0.8)
        growth.set(title="What is left of a gradient", xlabel="k, the steps that it goes back")
        growth.locator_params("x", integer=True)
        growth.legend(loc="lower left", fontsize=9)

    look_for = (
        "Training pushes an eigenvalue out of the unit circle, so by the radius alone a gradient should "
        "explode. Yet your Jacobian shrinks: the units now sit where tanh is flat, and its small slope wins."
    )
    present("eigenvalues", heading, rows, draw, panels="ab", look_for=look_for)
    _, radius, _, norms = stages["after"]
    doubt_unless(
        stages["before"][1] < 1 < radius and norms[-1] < 0.1, "rnn_forward, bptt_jacobian and spectral_radius"
    )


@torch.no_grad()
def _spectrum(namespace: Namespace, network: Network, length: int) -> tuple[Tensor, float, list, list]:
    """Return the eigenvalues, the radius, its powers, and the Jacobian's median norm over as many steps."""
    jacobian, W_hh = find(namespace, "recurrence.bptt_jacobian"), network.weights["W"][:, : network.units]
    radius = float(find(namespace, "spectral.spectral_radius")(W_hh.clone()))
    xs = signed_sequences(length)
    states = torch.stack([network.recurrence(xs[: t + 1]) for t in range(length)], dim=1)
    norms = [
        torch.stack([torch.as_tensor(jacobian(hs[-k:].clone(), W_hh.clone())) for hs in states]).double()
        for k in range(1, length + 1)
    ]
    powers = torch.tensor(radius, dtype=torch.float64) ** torch.arange(1, length + 1)
    medians = [torch.linalg.matrix_norm(each, 2).median().item() for each in norms]
    return torch.linalg.eigvals(W_hh), radius, powers.tolist(), medians


def spikes_experiment(namespace: Namespace, *, length: int = 40, steps: int = 400, seed: int = 0) -> None:
    """Train your rnn_forward with your clip_gradients, and watch the gradient's norm at each update."""
    check(length=length, steps=steps, seed=seed)
    say(heading := f"Your rnn_forward trains for {steps} updates, and your clip_gradients clips at {LINE:g}.")
    arriving, leaving = [], []
    with trying("rnn_forward or clip_gradients"):
        clip = find(namespace, "clipping.clip_gradients")
        torch.manual_seed(seed)
        network = Network(namespace, "RNN", units=8, inputs=1)
        # Every eigenvalue starts a little outside the unit circle, where the cliffs are.
        network.weights["W"][:, :8] = torch.nn.init.orthogonal_(torch.empty(8, 8), gain=1.3)
        # A bias would push the units to where tanh is flat, and some seeds would never meet a cliff.
        network.weights["b"].zero_()
        for _ in network.learn(partial(sign_loss, network), growing(length, steps), lr=0.005):
            arriving.append(float(clip(network.parameters(), LINE)))
            leaving.append(math.hypot(*(torch.linalg.norm(w.grad).item() for w in network.parameters())))
    middle = sorted(arriving)[steps // 2]
    rows = [
        ["the gradient's norm", "median", "largest", f"above {LINE:g}"],
        *(
            [
                name,
                f"{sorted(norms)[steps // 2]:.3g}",
                f"{max(norms):.3g}",
                f"{sum(n > 1.001 * LINE for n in norms)} of {steps}",
            ]
            for name, norms in (("before clipping", arriving), ("after clipping", leaving))
        ),
    ]

    def draw(axes: Any) -> None:
        axes.vlines(range(steps), positive(leaving), positive(arriving), color=ORANGE, linewidth=1)
        cut = [norm if norm > LINE else math.nan for norm in arriving]
        axes.semilogy(cut, "o", color=ORANGE, markersize=3.5, label="the norm that your function returned")
        axes.semilogy(positive(leaving), "o", color=BLUE, markersize=2.5, label="the norm that it left")
        axes.axhline(LINE, color="black", linestyle="--", linewidth=1, label="the clipping line")
        axes.set(title="The gradient at each update", xlabel="update", ylabel="norm of all the gradients")
        axes.figure.legend(loc="outside lower center", ncols=3)

    look_for = (
        "Most updates lie below the line, and clipping leaves them alone. The largest is ten times "
        "the usual size or more: that is a cliff. Your function cuts every one above the line back to it."
    )
    present("spikes", heading, rows, draw, look_for=look_for)
    is_cut = all(math.isclose(min(a, LINE), b, rel_tol=0.01) for a, b in zip(arriving, leaving, strict=True))
    doubt_unless(
        is_cut and middle < LINE < max(arriving) and max(arriving) > 10 * middle,
        "rnn_forward and clip_gradients",
    )
