"""This module counts the FLOPs in a traced JAX function's matrix products and convolutions."""

import math

from jax.extend.core import Jaxpr, JaxprEqn, jaxprs_in_params


def count_flops(jaxpr: Jaxpr) -> float:
    """Return the FLOPs, or NaN if products lie in a loop whose length depends on the data.

    XLA's own cost analysis is no use here, since it counts the body of any loop only once.
    """
    return sum(map(_equation_flops, jaxpr.eqns), 0.0)


def _equation_flops(equation: JaxprEqn) -> float:
    name, options = equation.primitive.name, equation.params
    if name in ("dot_general", "conv_general_dilated"):
        (left, right), (result,) = (
            [variable.aval.shape for variable in side]  # type: ignore[attr-defined]
            for side in (equation.invars, equation.outvars)
        )
        if name == "dot_general":
            terms = math.prod(left[axis] for axis in options["dimension_numbers"][0][0])
        else:
            terms = math.prod(right) // right[options["dimension_numbers"].rhs_spec[0]]
        return 2.0 * terms * math.prod(result)
    inner = [count_flops(jaxpr) for jaxpr in jaxprs_in_params(options)]
    if name == "while" and any(inner):
        return math.nan
    if name == "cond" and not math.isnan(sum(inner)):
        return max(inner)
    return sum(inner) * (options["length"] if name == "scan" else 1)
