"""Draw a trained policy's landing from the environment's state."""

import argparse
from pathlib import Path

import jax
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from benchmarks.lunar_lander.policies import Policy, load_network
from benchmarks.lunar_lander.simulators import Ours
from benchmarks.lunar_lander.trained import FOLDER
from tunescape.generate.lunar_lander import LanderState, scene
from tunescape.generate.lunar_lander.geometry import direction, take

STEPS_BETWEEN_POSES = 20
SKY, GROUND, HULL, LEG, FLAG = "#10142b", "#c9ccd6", "#9d8cf2", "#f2f2f7", "#f5c542"


def episode(policy: Policy, seed: int) -> list[LanderState]:
    simulator, running = Ours(policy.task, 1, seed), np.ones(1, bool)
    states = [simulator.episodes.state]
    while running.all():
        running = ~simulator.step(policy.act(simulator.observation), running)[1]
        states.append(simulator.episodes.state)
    return [take(jax.device_get(state), (..., 0)) for state in states]


def draw_ground(axes: Axes, state: LanderState) -> None:
    x = np.linspace(0, scene.WIDTH, scene.N_EDGES + 1)
    axes.fill_between(x, state.world.heights, color=GROUND, linewidth=0)
    for pole in scene.WIDTH / 2 + np.array([-1, 1]) * scene.EDGE_WIDTH:
        top = scene.PAD_HEIGHT + 1.5
        axes.plot([pole, pole], [scene.PAD_HEIGHT, top], color=LEG, linewidth=1)
        axes.fill([pole, pole + 0.7, pole], [top, top - 0.2, top - 0.4], color=FLAG)


def draw_lander(axes: Axes, state: LanderState, opacity: float) -> None:
    shapes = [(scene.HULL_CORNERS, HULL), (scene.LEG_CORNERS, LEG), (scene.LEG_CORNERS, LEG)]
    for body, (corners, colour) in enumerate(shapes):
        pose = take(state.world.pose, body)
        points = [pose.linear + corner.rotated(direction(pose.angular)) for corner in corners]
        x, y = [point.x for point in points], [point.y for point in points]
        axes.fill(x, y, color=colour, alpha=opacity, linewidth=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--network", type=Path, default=FOLDER / "discrete-good.npz")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=Path("docs/images/lunar-lander.png"))
    options = parser.parse_args()
    states = episode(load_network(options.network), options.seed)

    figure = plt.figure(figsize=(6, 4.35), facecolor=SKY)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, scene.WIDTH), ylim=(0, 14.5), aspect="equal")
    axes.set_axis_off()
    draw_ground(axes, states[0])
    for state in states[::STEPS_BETWEEN_POSES]:
        draw_lander(axes, state, opacity=0.25)
    draw_lander(axes, states[-1], opacity=1)
    figure.savefig(options.output, dpi=110)
    print(f"{len(states) - 1} steps, {'landed' if states[-1].landed else 'did not land'}")


if __name__ == "__main__":
    main()
