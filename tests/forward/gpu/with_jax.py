"""Fits a line with JAX, which compiles the step with XLA."""

import jax
import jax.numpy as jnp

inputs = jax.random.normal(jax.random.key(0), (512, 16))
targets = jnp.tanh(inputs).sum(axis=1)


@jax.jit
def step(weights):
    return weights - 0.1 * jax.grad(lambda given: jnp.mean((inputs @ given - targets) ** 2))(weights)


weights = jnp.zeros(16)
for _ in range(50):
    weights = step(weights)
print(float(weights.sum()).hex())
