"""The optimisation loop that every stage shares: schedule, progress, log, best weights and resuming."""

import copy
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from offermatch.runtime.progress import progress_bar
from offermatch.training.config import TrainingConfig

LOG_EVERY = 10
_WARM_UP = 0.05


@dataclass(frozen=True)
class Stage:
    name: str
    model: nn.Module
    steps: int
    learning_rate: float
    step: Callable[[int, np.random.Generator], tuple[Tensor, dict[str, float]]]  # the loss, and figures to log
    checkpoint_every: int
    validate: Callable[[], dict[str, float]] | None = None  # the first figure picks the best weights


@dataclass
class _State:
    done: int = 0
    log: list[dict[str, Any]] = field(default_factory=list)
    best_score: float = -1.0
    best_weights: dict[str, Tensor] | None = None


def run_stage(stage: Stage, config: TrainingConfig, checkpoints: Path | None, show: bool) -> list[dict[str, Any]]:
    """Train `stage.model` in place and return the log.

    Each step's randomness comes from the seed and the step number alone, so a resumed run equals an unbroken one.
    """
    optimizer = torch.optim.AdamW(stage.model.parameters(), weight_decay=config.weight_decay, fused=True)
    file = checkpoints / f"{stage.name}.pt" if checkpoints else None
    state = _restore(file, stage.model, optimizer)
    window: list[dict[str, float]] = []
    stage.model.train()
    with progress_bar(stage.name, stage.steps, "step", show and stage.steps > 0, initial=state.done) as bar:
        for step in range(state.done, stage.steps):
            rng = np.random.default_rng([config.seed, step])
            torch.manual_seed(int(rng.integers(2**62)))
            optimizer.param_groups[0]["lr"] = stage.learning_rate * _rate(config.schedule, step, stage.steps)
            loss, figures = stage.step(step, rng)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(stage.model.parameters(), 1.0, foreach=True)
            optimizer.step()
            window.append({"loss": loss.item(), **figures})

            state.done = step + 1
            last = state.done == stage.steps
            saving = last or state.done % stage.checkpoint_every == 0
            validating = last or state.done % config.validate_every == 0
            if saving or validating or state.done % LOG_EVERY == 0:
                means = {name: round(float(np.mean([row[name] for row in window])), 5) for name in window[0]}
                window.clear()
                bar.set_postfix({name: f"{value:.2f}" for name, value in means.items()}, refresh=False)
                scores = _validate(stage, state) if validating else {}
                state.log.append({"stage": stage.name, "step": state.done, **means, **scores})
            if saving and file:
                _save(file, state, stage.model, optimizer)
            bar.update()
    if state.best_weights:
        stage.model.load_state_dict(state.best_weights)
    stage.model.eval()
    return state.log


def _rate(schedule: str, step: int, steps: int) -> float:
    if schedule == "constant":
        return 1.0
    return min((step + 1) / (_WARM_UP * steps), (steps - step) / ((1 - _WARM_UP) * steps), 1.0)


def _validate(stage: Stage, state: _State) -> dict[str, float]:
    scores = stage.validate() if stage.validate else {}
    if scores and (score := next(iter(scores.values()))) >= state.best_score:
        state.best_score, state.best_weights = score, copy.deepcopy(stage.model.state_dict())
    return scores


def _save(file: Path, state: _State, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    partial = file.with_suffix(".partial")
    with partial.open("wb") as stream:
        torch.save({"state": vars(state), "model": model.state_dict(), "optimizer": optimizer.state_dict()}, stream)
        stream.flush()
        os.fsync(stream.fileno())
    partial.replace(file)


def _restore(file: Path | None, model: nn.Module, optimizer: torch.optim.Optimizer) -> _State:
    if file is None or not file.exists():
        return _State()
    saved = torch.load(file, map_location="cpu", weights_only=True)
    model.load_state_dict(saved["model"])
    optimizer.load_state_dict(saved["optimizer"])
    return _State(**saved["state"])
