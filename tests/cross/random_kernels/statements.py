"""Random statements: assignments, control flow, atomics and barriers. No two work-items race."""

import itertools
from dataclasses import replace

from .expressions import COMPONENTS
from .loads import Loads
from .scopes import Block, Variable
from .value_types import UINT, ULONG, as_bits

MAX_DEPTH = 4
COUNTERS = 256  # `counters` has this many uints. Each statement that uses them takes its own


class Statements(Loads):
    def __init__(self, random, style):
        super().__init__(random, style)
        self.numbers = itertools.count()
        self.budget = 0  # how many more statements to write
        self.used_counters = 0
        self.helpers = []  # the name, result type and parameter types of each

    def new_name(self, letter):
        return f"{letter}{next(self.numbers)}"

    def block(self, scope, length=None):
        """Statements, and then code that adds some of their variables to the work-item's checksum `h`."""
        statements, inner = Block([f"h = h * 5 + {self.random.randrange(99)};"] if self.chance(0.3) else []), scope
        for _ in range(length or self.random.randint(1, 3)):
            if self.chance(0.25):
                declaration, inner = self.declaration(inner)
                statements.append(declaration)
            statements.append(self.statement(inner))
        statements += [
            self.observation(inner, one) for one in inner.variables[len(scope.variables) :] if self.chance(0.8)
        ]
        return statements

    def observation(self, scope, variable):
        text = self.place(scope, variable)
        width = variable.type.width
        parts = [text] if width == 1 else [f"{text}.s{one}" for one in self.random.sample(COMPONENTS[:width], 2)]
        return f"h = h * 31 + {' + 7 * '.join(as_bits(variable.type.element, part) for part in parts)};"

    def declaration(self, scope):
        """Returns the statement, and the scope after it."""
        name, declared, uniform = self.new_name("v"), self.any_type(), self.chance(0.3)
        if self.chance(self.style.structs):
            return self.struct_declaration(scope, name)
        if self.chance(self.style.arrays):
            length = self.pick(2, 3, 4, 5, 8)
            values = ", ".join(self.value(scope, declared, uniform, 0) for _ in range(self.pick(2, length)))
            array = Variable(name + "[{}]", declared, length, uniform)
            return f"{declared} {name}[{length}] = {{{values}}};", scope.declaring(array)
        text = f"{declared} {name} = {self.value(scope, declared, uniform)};"
        return text, scope.declaring(Variable(name, declared, is_uniform=uniform))

    def struct_declaration(self, scope, name):
        def record():
            return f"((global const Record*)in)[{self.pick('i', 'x', 'a % 9', self.below(scope, 99))}]"

        source = self.pick(record(), f"{self.condition(scope)} ? {record()} : {record()}")
        members = [member._replace(pattern=f"{name}.{member.pattern}") for member in self.style.members]
        return f"Record {name} = {source};", scope.declaring(*members)

    def statement(self, scope):
        self.budget -= 1
        nests = self.budget > 0 and scope.depth < MAX_DEPTH
        loops = nests and scope.loop_depth < 3
        in_kernel = scope.result is None
        waits = in_kernel and self.style.has_barriers and scope.is_converged and not scope.is_sharing
        weights = {
            self.assignment: 9,
            self.jump: 3 * bool(scope.jumps),
            self.early_return: self.style.returns,
            self.atomic: self.style.atomics * in_kernel,
            self.uniform_store: 0.7 * in_kernel,
            self.call: 1.5 * bool(self.helpers),
            self.branch: 5 * nests,
            self.switch: 1 * nests,
            self.loop: self.style.loops * loops,
            self.strided_loop: self.style.loops * loops / 4,
            self.nested_recurrence: self.style.loops * loops / 8,
            self.chosen_index: 0.7 * nests,
            self.bulk_store: 0.6 * in_kernel * self.style.has_bulk_stores,
            self.skipped_block: self.style.gotos * nests,
            self.goto_loop: self.style.gotos * loops,
            self.sharing: 5 * waits * (self.budget > 0),
            self.reduction: 0.7 * waits,
            self.local_atomic: 2 * self.style.atomics * waits,
        }
        return self.weighted(weights)(scope)

    def is_uniform_branch(self, scope):
        return self.chance(0.6 if self.style.has_barriers and scope.is_converged else 0.3)

    def assignment(self, scope):
        variables = [one for one in scope.variables if not one.is_fixed]
        if not variables:
            return f"h += {self.value(scope, UINT)};"
        variable = self.random.choice(variables[-5:] if self.chance(0.4) else variables)
        uniform, assigned = variable.is_uniform, variable.type
        target = self.place(scope, variable, uniform)
        if assigned.width > 1 and self.chance(0.4):
            count = self.pick(1, 1, 2)
            assigned = assigned.with_width(count)
            swizzle = ".s" + "".join(self.random.sample(COMPONENTS[: variable.type.width], count))
            is_indexed = count == 1 and self.chance(0.4)
            target += f"[{self.below(scope, variable.type.width, uniform, 0)}]" if is_indexed else swizzle
        elif variable.is_private and not uniform and self.chance(0.1):
            others = [one for one in variables if one.type == assigned and one.is_private and not one.is_uniform]
            target = f"*({self.condition(scope)} ? &{target} : &{self.place(scope, self.random.choice(others))})"
        # A uniform value or a constant makes a variable differ between work-items only by the path that they took.
        value = self.weighted({"any": 6, "uniform": 2, "constant": 1})
        text = (
            self.constant(assigned)
            if value == "constant"
            else self.value(scope, assigned, uniform or value == "uniform")
        )
        accumulates = (assigned.is_real or assigned.is_unsigned) and self.chance(0.5)
        return f"{target} {self.pick('+=', '+=', '-=') if accumulates else '='} {text};"

    def jump(self, scope):
        jumps = [jump for jump in scope.jumps if scope.is_converged or not jump.is_uniform]
        if not jumps:
            return self.assignment(scope)
        jump = self.random.choice(jumps)
        uniform = jump.is_uniform or self.chance(0.2)
        before = Block([self.assignment(scope.nested(uniform))] if self.chance(0.5) else [])
        return [f"if ({self.condition(scope, uniform)}) {{", before, f"  {jump.text};", "}"]

    def early_return(self, scope):
        condition = f"{self.condition(scope)} && {self.condition(scope, False, 0)}"
        if scope.result is not None:
            return f"if ({condition}) return {self.value(scope, scope.result)};"
        return f"if ({condition}) {{ sums[i] = h + {self.random.randrange(99)}; return; }}"

    def branch(self, scope):
        uniform = self.is_uniform_branch(scope)
        statement = [f"if ({self.condition(scope, uniform)}) {{", self.block(scope.nested(uniform))]
        if self.chance(0.5):
            statement += ["} else {", self.block(scope.nested(uniform))]
        return [*statement, "}"]

    def switch(self, scope):
        uniform = self.is_uniform_branch(scope)
        inner = scope.nested(uniform).allowing("break")
        labels = [f"case {number}" for number in self.random.sample(range(6), self.random.randint(2, 4))]
        if self.chance(0.6):
            labels.insert(self.random.randint(0, len(labels)), "default")
        cases = [[f"{label}: {{", self.block(inner, 1), "} break;" if self.chance(0.7) else "}"] for label in labels]
        return [f"switch ({self.below(scope, 6, uniform)}) {{", Block(cases), "}"]

    def loop(self, scope):
        """A loop with a uniform trip count may still have divergent exits, unless its body is converged."""
        counter, counter_type = self.new_name("k"), self.pick(UINT, UINT.signed, self.any_integer())
        uniform = self.is_uniform_branch(scope) or self.chance(0.2)
        outer = scope.nested(uniform and self.chance(0.85 if self.style.has_barriers else 0.4))
        outer = replace(outer, loop_depth=scope.loop_depth + 1)
        is_shifted = not uniform and self.chance(0.3)
        start = self.below(scope, 4, False, 0) if is_shifted else "0"
        limit = self.pick("count", self.below(scope, 6, True), str(self.pick(2, 3)))
        if not uniform and not is_shifted:
            limit = self.below(scope, self.pick(4, 7))
        variable = Variable(counter, counter_type, is_uniform=not is_shifted, is_fixed=True, is_index=True)
        # This is uniform within the loop, and after it differs between work-items that left at different times.
        carried = Variable(self.new_name("carried"), UINT, is_uniform=True)
        inner = outer.declaring(carried, variable).allowing("break", "continue")
        test = f"{counter} < {limit}"
        if self.chance(0.25):
            test += f" && {self.condition(inner, uniform)}"
        body = self.block(inner)
        updated = [one.pattern for one in inner.variables if one.pattern.startswith("carried") and not one.is_fixed]
        body[:0] = [f"{one} = {one} * 3 ^ {self.value(inner, UINT, True, 1)};" for one in updated if self.chance(0.6)]
        if self.chance(0.5 if scope.loop_depth > 0 else 0.25):
            loop = ["do {", body, f"}} while (++{test});"]
        else:
            loop = [f"for (; {test}; {counter} += {self.pick(1, 1, 1, 2)}) {{", body, "}"]
        after = Block(f"h = h * 33 + (uint){one.pattern};" for one in (carried, variable) if self.chance(0.7))
        return [f"{{ {counter_type} {counter} = {start}; uint {carried.pattern} = b;", loop, after, "}"]

    def nested_recurrence(self, scope):
        """A value of a uniform inner loop, which is used after the divergent loop around that."""
        value, outer, inner = (self.new_name(word) for word in ("v", "k", "k"))
        body = replace(scope.nested(False), loop_depth=scope.loop_depth + 1)
        return [
            f"{{ uint {value} = a, {outer} = 0;",
            "do {",
            f"  uint {inner} = 0;",
            f"  do {value} = {value} * 3 ^ {self.table(UINT)}[{inner}]; while (++{inner} < count);",
            self.block(body.allowing("break", "continue"), 1),
            f"}} while (++{outer} < {self.below(scope, 5)});",
            f"h += {value}; }}",
        ]

    def strided_loop(self, scope):
        """Each work-item steps through an array from its own start, with an index or with a pointer."""
        counter, counter_type = self.new_name("k"), self.pick(UINT, UINT.signed, ULONG, ULONG.signed)
        start, step = self.pick(("i", "n"), ("x", "get_global_size(0)"), ("i", "16"), ("2 * i", "1"))
        if self.style.uses_groups and self.chance(0.5):
            start, step = "lid", "size"
        variable = Variable(counter, counter_type, is_fixed=True, is_index=True)
        inner = replace(scope.nested(False), loop_depth=scope.loop_depth + 1).declaring(variable)
        limit = self.pick(f"{start} + count * {step}", f"min(count * (uint){step} + a % 9, 1500u)")
        element, pointer = self.random.choice(self.style.scalars), self.new_name("p")
        inner = inner.declaring(Variable(f"(*{pointer})", element, is_fixed=True)).allowing("break", "continue")
        return [
            f"{{ global const {element}* {pointer} = {self.table(element)} + {start};",
            f"{counter_type} {counter} = {start};",
            f"for (; {counter} < {limit} && {counter} < 2000; {counter} += {step}, {pointer} += {step}) {{",
            self.block(inner),
            "}",
            Block([f"h += {as_bits(element, f'{pointer}[0]')} + (uint){counter};"] if self.chance(0.5) else []),
            "}",
        ]

    def chosen_index(self, scope):
        """An index that has one of two strides, or one of two starts, by the path that was taken."""
        name, uniform = self.new_name("j"), self.chance(0.7)
        first, second = (
            self.pick("i", "i + 3", "x + a % 9", "2 * i", "n - i", "5", "(uchar)(i + 250)") for _ in range(2)
        )
        if self.chance(0.4):  # one stride, which holds on only one of the paths
            first, second = self.random.sample(["i", self.pick("(uchar)(i + 250)", "min(i, 9u)", "(i + 5) % n")], 2)
        index_type = self.pick(UINT, UINT.signed, ULONG)
        inner = scope.nested(True).declaring(Variable(name, index_type, is_fixed=True, is_index=True))
        return [
            f"{{ {index_type} {name} = {first};",
            f"if ({self.condition(scope, uniform)}) {{",
            [f"  {name} = {second};", self.block(scope.nested(uniform), 1)],
            "}",
            Block([f"h += {self.table(UINT)}[{name}];", *self.block(inner, 1)]),
            "}",
        ]

    def skipped_block(self, scope):
        """A block that a goto can leave from any depth."""
        label = self.new_name("skip")
        inner = scope.nested(self.is_uniform_branch(scope)).allowing(f"goto {label}")
        return ["{", self.block(inner, 2), f"}} {label}:;"]

    def goto_loop(self, scope):
        """A loop of gotos. With a second entry, its control flow is irreducible."""
        top, middle, turns = (self.new_name(word) for word in ("top", "middle", "turns"))
        uniform = self.is_uniform_branch(scope)
        inner = replace(scope.nested(uniform), loop_depth=scope.loop_depth + 1)
        entry = f"if ({self.condition(scope, uniform)}) goto {middle};" if self.chance(0.7) else ""
        return [
            f"{{ uint {turns} = 0; {entry}",
            f"{top}: {{",
            self.block(inner.allowing(f"goto {middle}"), 1),
            f"}} {middle}: {{",
            self.block(inner, 1),
            f"}} if (++{turns} < count && {self.condition(inner, uniform)}) goto {top}; }}",
        ]

    def call(self, scope):
        name, result, parameters = self.random.choice(self.helpers)
        values = "".join(f", {self.value(scope, one, False, 1)}" for one in parameters)
        returned = Variable(self.new_name("r"), result)
        call = f"{result} {returned.pattern} = {name}(ARGUMENTS, &h{values});"
        return f"{{ {call} {self.observation(scope, returned)} }}"

    def new_counters(self, count):
        self.used_counters += count
        assert self.used_counters <= COUNTERS
        return self.used_counters - count

    def atomic(self, scope):
        """Each counter meets one commutative operation, so the order of the work-items does not matter."""
        first, value = self.new_counters(4), self.value(scope, UINT)
        if self.chance(0.2):  # every work-item gets another ticket
            return f"atomic_inc(&counters[{first + 1} + atomic_inc(&counters[{first}]) % 3]);"
        if self.chance(0.2):
            return f"h += atomic_{self.pick('add', 'xchg', 'max')}(&sums[n + i], {value});"
        if self.chance(0.15):  # an addition by compare-and-swap
            counter = f"&counters[{first}]"
            swap = f"atomic_cmpxchg({counter}, seen, seen + added)"
            return f"for (uint added = {value}, seen = 0, found; (found = {swap}) != seen;) seen = found;"
        operation = self.pick("add", "sub", "xor", "or", "max")
        return f"atomic_{operation}(&counters[{first} + {self.below(scope, 4, self.chance(0.5), 0)}], {value});"

    def uniform_store(self, scope):
        """A store to one address: by one work-item, of one value, or by none."""
        counter, value = f"counters[{self.new_counters(1)}]", self.value(scope, UINT)
        stores = [
            f"if (i == {self.pick('0', 'n - 1', 'a % n', '17')}) {counter} {self.pick('=', '+=')} {value};",
            f"if ({self.condition(scope)}) {counter} = {self.pick('1', 'a')};",
            f"if (i >= n + {self.below(scope, 3)}) nowhere[{self.pick('0', 'a', 'i', 'far')}] = {value};",
        ]
        if self.style.uses_groups:
            stores.append(f"if (lid == b % size) sums[2 * n + group] += {value};")
        return self.pick(*stores)

    def bulk_store(self, scope):
        """A vstore, a struct's copy or a loop that becomes memset, to the work-item's 16 uints of `rows`."""
        width, row = self.pick(2, 3, 4, 8), f"rows + {self.pick('16 * i', '16 * (size_t)i', '16 * (int)i')}"
        return self.pick(
            f"vstore{width}({self.value(scope, UINT.with_width(width))}, {self.below(scope, 2, False, 0)}, {row});",
            f"*(global Row*)({row}) = ((global const Row*)in)[{self.below(scope, 99)}];",
            f"for (uint k = 0, end = {self.below(scope, 16)}; k < end; ++k) ({row})[k] = 0;",
            f"h += ({row})[{self.below(scope, 16)}];",
        )

    def barrier(self):
        return f"barrier({self.pick('CLK_LOCAL_MEM_FENCE', 'CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE')});"

    def sharing(self, scope):
        """Between two barriers, the work-items read one another's elements of local memory. No jump leaves that."""
        name, element = self.random.choice(self.style.local_arrays)
        own = {f"{array}[lid]" for array, _ in self.style.local_arrays}
        variables = tuple(one._replace(is_fixed=True) if one.pattern in own else one for one in scope.variables)
        inner = replace(scope.nested(True), variables=variables, jumps=(), is_sharing=True)
        text, read = self.shared_element(inner, False)
        return [
            f"{name}[lid] = {self.value(scope, element)};",
            self.barrier(),
            "{",
            Block([f"h = h * 29 + {as_bits(read, text)};", *self.block(inner)]),
            "}",
            self.barrier(),
        ]

    def reduction(self, scope):
        """A tree reduction or a scan, as real kernels have them."""
        name, element = self.random.choice(self.style.local_arrays)
        step, wait = self.new_name("step"), self.barrier()
        added = "{0} += {1}" if element.is_real or element.is_unsigned else "{0} ^= {1}"
        if self.chance(0.5):
            return [
                wait,
                f"for (uint {step} = size; {step} > 1; {step} = ({step} + 1) / 2) {{",
                f"  if (lid < {step} / 2) {added.format(f'{name}[lid]', f'{name}[lid + ({step} + 1) / 2]')};",
                f"  {wait}",
                "}",
            ]
        return [
            f"for (uint {step} = 1; {step} < size; {step} *= 2) {{",
            f"  {wait}",
            f"  {element} earlier = lid >= {step} ? {name}[lid - {step}] : 0;",
            f"  {wait}",
            f"  {added.format(f'{name}[lid]', 'earlier')};",
            "}",
        ]

    def local_atomic(self, scope):
        operation = self.pick("add", "max", "xor")
        call = f"atomic_{operation}(&tally[{self.below(scope, 2)}], {self.value(scope, UINT)})"
        return [
            self.barrier(),
            f"if ({self.condition(scope)}) {call};",
            self.barrier(),
            "h += tally[0] * 3 + tally[1];",
        ]
