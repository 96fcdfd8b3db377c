"""What steers XLA's kernels must not change a result."""

import jax
import jax.numpy as jnp
import numpy as np

from tunescape.generate.lunar_lander import scene, solver
from tunescape.generate.lunar_lander.collision import collide
from tunescape.generate.lunar_lander.contacts import touching
from tunescape.generate.lunar_lander.geometry import Vec
from tunescape.generate.lunar_lander.world import World


def test_the_sweeps_for_a_gpu_equal_those_for_a_cpu(monkeypatch):
    random = np.random.default_rng(0)
    heights = scene.terrain(jnp.asarray(random.random((7, 8)), jnp.float32))
    world = World.at_rest(heights, Vec(scene.WIDTH / 2, scene.PAD_HEIGHT + 0.2))
    velocity = jax.tree.map(lambda part: part + random.normal(size=part.shape), world.velocity)
    manifold = collide(scene.nearest_edges(heights, world.pose.linear.x), world.pose)
    assert touching(manifold.feature)[:, 1:].any()
    monkeypatch.setattr(solver, "_VELOCITY_SWEEPS", 4)  # too few to hide a change of their order

    def solved(backend):
        monkeypatch.setattr(jax, "default_backend", lambda: backend)
        with jax.disable_jit():
            return solver.solve_velocities(
                world.pose, velocity, world.joints, world.contacts.impulses, manifold, (0, 1)
            )

    on_cpu = solved("cpu")
    assert on_cpu[2].normal.any()
    jax.tree.map(np.testing.assert_array_equal, solved("gpu"), on_cpu)
