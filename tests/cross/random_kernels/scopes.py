"""What the generator knows at one place in a kernel, and the tree of statements that it writes."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from .value_types import Type


class Variable(NamedTuple):
    """A private variable, an array of `length` elements, or a work-item's own elements in global or local memory."""

    pattern: str  # its text. An array's has {} for the index
    type: Type
    length: int = 0
    is_uniform: bool = False  # it is only ever given uniform values
    is_fixed: bool = False
    is_private: bool = True
    is_index: bool = False  # it is from 0 to a few thousand


class Jump(NamedTuple):
    """A break, continue or goto. If `is_uniform`, the whole work-group must take it or none, since barriers follow."""

    text: str
    is_uniform: bool


@dataclass(frozen=True)
class Scope:
    variables: tuple = ()
    jumps: tuple = ()
    is_converged: bool = True  # all work-items of the group that have not returned get here together
    is_sharing: bool = False  # any element of local memory may be read here, and none written
    result: Type | None = None  # in a helper function, the type that it returns
    depth: int = 0
    loop_depth: int = 0

    def declaring(self, *variables):
        return replace(self, variables=self.variables + variables)

    def nested(self, is_uniform):
        """The scope of a branch or a loop's body. Unless that is uniform, it leaves the uniform variables alone."""
        inner = replace(self, depth=self.depth + 1)
        if is_uniform or not self.is_converged:
            return inner
        fixed = tuple(one._replace(is_fixed=True) if one.is_uniform else one for one in self.variables)
        return replace(inner, variables=fixed, is_converged=False)

    def allowing(self, *texts):
        """Adds jumps whose target is around this scope. An inner break or continue hides an outer one."""
        kept = tuple(jump for jump in self.jumps if jump.text not in texts)
        return replace(self, jumps=kept + tuple(Jump(text, self.is_converged) for text in texts))


class Block(list):
    """Statements that may each be left out, as long as the kernel still compiles.

    A statement is a line, or a plain list of lines and blocks.
    """


def lines_of(node, indent=0):
    if isinstance(node, str):
        return ["  " * indent + node]
    inner = indent + isinstance(node, Block)
    return [line for child in node for line in lines_of(child, inner)]
