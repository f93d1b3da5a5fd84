"""Random expressions. None has a side effect, and each is defined for all values of its variables."""

from .value_types import INTEGERS, UINT, ULONG, Type, as_bits

COMPONENTS = "0123456789abcdef"
# The number of arguments of each. reference.h defines them.
INTEGER_FUNCTIONS = {"popcount": 1, "clz": 1, "abs": 1, "select": 3, "bitselect": 3} | dict.fromkeys(
    ["min", "max", "rotate", "hadd", "add_sat", "sub_sat", "mul_hi"], 2
)


class Expressions:
    """`uniform` asks for a value that is the same in the whole work-group, if the scope is converged.

    The subclass in loads.py adds `load`.
    """

    def __init__(self, random, style):
        self.random, self.style = random, style

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def weighted(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def any_type(self):
        scalar = self.random.choice(self.style.scalars)
        return scalar.with_width(self.random.choice(self.style.widths)) if self.chance(self.style.vectors) else scalar

    def any_integer(self):
        return self.random.choice([one for one in self.style.scalars if not one.is_real])

    def value(self, scope, wanted, uniform=False, depth=2):
        """An expression of exactly that type, which needs no parentheses around it."""
        uniform = uniform or self.chance(0.12)
        if depth <= 0 or self.chance(0.15):
            return self.leaf(scope, wanted, uniform)
        scalar = self.real if wanted.is_real else self.integer
        make = self.vector if wanted.width > 1 else scalar
        make = self.weighted({make: 10, self.choice: 1.5, self.load: 2.5, self.component: 6 * self.style.vectors})
        return make(scope, wanted, uniform, depth - 1)

    def constant(self, wanted):
        if wanted.width > 1:
            return f"(({wanted})({', '.join(self.constant(wanted.element) for _ in range(wanted.width))}))"
        if wanted.is_real:
            return f"(({wanted}){self.random.randint(-400, 400) / 16}f)"
        bits = 8 * wanted.size
        number = self.pick(self.random.randrange(9), self.random.getrandbits(bits), 2 ** (bits - 1), 2**bits - 1)
        return f"(({wanted}){number}{'ul' if bits == 64 else 'u'})"

    def place(self, scope, variable, uniform=False):
        """The variable, or one of its elements."""
        if variable.length == 0:
            return variable.pattern
        if variable.length == 1 or self.chance(0.3):
            return variable.pattern.format(self.random.randrange(variable.length))
        return variable.pattern.format(self.below(scope, variable.length, uniform or self.chance(0.3), 0))

    def readable(self, scope, uniform):
        return [one for one in scope.variables if one.is_uniform or not uniform]

    def leaf(self, scope, wanted, uniform):
        variables = [one for one in self.readable(scope, uniform) if one.type.width == wanted.width]
        same = [one for one in variables if one.type == wanted]
        if scope.is_sharing and wanted.width == 1 and self.chance(0.35):
            return self.converted(*self.shared_element(scope, uniform), wanted)
        if variables and self.chance(0.7):
            # The latest variables are the likeliest, so that values flow through the kernel.
            pool = same if same and self.chance(0.7) else variables
            variable = self.random.choice(pool[-4:] if self.chance(0.5) else pool)
            return self.converted(self.place(scope, variable, uniform), variable.type, wanted)
        if self.chance(0.3):
            return self.constant(wanted)
        if wanted.width > 1:
            return self.load(scope, wanted, uniform, 0)
        return f"(({wanted}){self.uniform_number() if uniform else self.item_number()})"

    def uniform_number(self):
        numbers = ["a", "b", "count", "n", f"get_global_size({self.pick(0, 1)})", "get_global_offset(0)", "zero"]
        if self.style.uses_groups:
            # The last two are uniform, but no compiler can tell.
            numbers += [
                "group",
                "size",
                "get_group_id(0)",
                "get_num_groups(0)",
                "(x / get_local_size(0))",
                "(lid / size)",
            ]
        return self.pick(*numbers)

    def item_number(self):
        numbers = ["i", "i", "x", "x", "y", "z", "get_global_id(0)", "get_global_id(a % 3)", "(i * 2654435761u >> 7)"]
        if self.style.uses_groups:
            numbers += ["lid", "lid", "get_local_id(0)", "get_local_id(1)"]
        return self.pick(*numbers)

    def shared_element(self, scope, uniform):
        """Any work-item's element of a local array, and its type."""
        name, element = self.random.choice(self.style.local_arrays)
        if uniform:
            return f"{name}[{self.pick('0', 'size - 1', 'a % size')}]", element
        step = self.random.randint(1, 20)
        index = self.pick(
            f"(lid + {step}) % size",
            "size - 1 - lid",
            f"min(lid + {step}u, size - 1)",
            f"lid >= {step} ? lid - {step} : 0",
            "lid / 2",
            f"(lid ^ {step}) % size",
            "i * 2654435761u % size",
        )
        return f"{name}[{index}]", element

    def converted(self, text, given, wanted):
        """The same width is assumed. A real that an integer might not hold gives its bits."""
        if given == wanted:
            return text
        if given.width > 1:
            if given.is_real and not wanted.is_real:
                text = f"as_{given.signed}(select({text}, ({given})0, {text} != {text}))"
            return f"convert_{wanted}({text})"
        if given.is_real and not wanted.is_real:
            text = self.pick(as_bits(given, text), f"(fabs({text}) < 100 ? (int){text} : 7)")
        return f"(({wanted}){text})"

    def below(self, scope, limit, uniform=False, depth=1):
        """A uint from 0 up to the limit."""
        number = self.value(scope, UINT, uniform, depth)
        return f"({number} & {limit - 1})" if limit & (limit - 1) == 0 else f"({number} % {limit})"

    def condition(self, scope, uniform=False, depth=1):
        uniform = uniform or self.chance(0.1)
        kind = self.weighted(
            {"compare": 3, "residue": 4, "position": 3, "logic": 2 * depth, "any": 3 * self.style.vectors}
        )
        if kind == "compare":
            compared = self.random.choice(self.style.scalars)
            first, second = (self.value(scope, compared, uniform, depth) for _ in range(2))
            return f"({first} {self.pick('<', '<=', '>', '>=', '!=')} {second})"
        if kind == "logic":
            first, second = (self.condition(scope, uniform, depth - 1) for _ in range(2))
            return f"({first} {self.pick('&&', '||', '&', '|', '^', '&& !')} {second})"
        if kind == "any":
            vector = self.any_integer().signed.with_width(self.pick(2, 3, 4))
            return f"{self.pick('any', 'all')}({self.value(scope, vector, uniform, depth)})"
        if kind == "residue" or uniform:
            limit = self.pick(2, 2, 3, 4, 5, 16)
            residue = self.below(scope, limit, uniform, depth)
            return f"({residue} {self.pick('==', '!=', '>')} {self.random.randrange(limit - 1)})"
        # These leave whole vectors of work-items out, or all but one work-item.
        position = self.pick("i", "x", "lid" if self.style.uses_groups else "i")
        bound = self.pick("a % n", "n / 2", "0", str(self.random.randrange(40)))
        return f"({position} {self.pick('<', '>=', '==', '!=', '>')} {bound})"

    def choice(self, scope, wanted, uniform, depth):
        first, second = (self.value(scope, wanted, uniform, depth) for _ in range(2))
        return f"(({wanted})({self.condition(scope, uniform, 0)} ? {first} : {second}))"

    def integer(self, scope, wanted, uniform, depth):
        def operand(of=wanted):
            return self.value(scope, of, uniform, depth)

        wide = ULONG if wanted.size == 8 else UINT  # arithmetic wraps in these
        kind = self.weighted(
            {"wrap": 8, "bits": 4, "shift": 2, "divide": 1.5, "small": 1, "call": 2, "cast": 3, "test": 1}
        )
        if kind == "wrap":
            text = f"({wide}){operand()} {self.pick('+', '+', '-', '*')} ({wide}){operand()}"
        elif kind == "bits":
            text = f"{operand()} {self.pick('^', '^', '&', '|', '^ ~')} {operand()}"
        elif kind == "shift":
            count = self.pick(str(self.random.randrange(1, 8)), operand(UINT))
            text = self.pick(f"{operand()} >> {count}", f"({wide}){operand()} << {count}")
        elif kind == "divide":
            divisor = self.below(scope, 6, uniform or self.chance(0.3), 0)
            by = f"{operand()} {self.pick('/', '%')} ({wanted})"
            large = self.value(scope, wanted, uniform, 0)
            is_safe = f"{large} != 0 && {large} != ({wanted})-1"
            text = self.pick(
                f"{divisor} ? {by}{divisor} : 1", f"{is_safe} ? {by}{large} : 2", f"{by}{self.pick(3, 4, 7, 10)}"
            )
        elif kind == "small":  # signed arithmetic, which the compiler may assume never overflows
            text = f"{operand(Type('short'))} * {operand(Type('char'))} {self.pick('+', '-')} {operand(Type('short'))}"
        elif kind == "call":
            text = self.integer_call(wanted, operand)
        elif kind == "test":
            text = self.condition(scope, uniform, 0)
        else:
            given = self.random.choice(self.style.scalars)
            return self.converted(operand(given), given, wanted)
        return f"(({wanted})({text}))"

    def integer_call(self, wanted, operand):
        name, count = self.random.choice(list(INTEGER_FUNCTIONS.items()))
        return f"{name}({', '.join(operand() for _ in range(count))})"

    def real(self, scope, wanted, uniform, depth):
        def operand(of=wanted):
            return self.value(scope, of, uniform, depth)

        kind = self.weighted({"arithmetic": 7, "call": 2, "cast": 2})
        if kind == "arithmetic":
            return f"({operand()} {self.pick('+', '+', '-', '*', '*', '/')} {operand()})"
        if kind == "call":
            return self.pick(
                "fabs({})", "floor({})", "ceil({})", "rint({})", "trunc({})", "sqrt(fabs({}))", "(-{})"
            ).format(operand())
        given = self.pick(Type("char"), Type("ushort"), self.random.choice(self.style.scalars))
        return self.converted(operand(given), given, wanted)

    def vector(self, scope, wanted, uniform, depth):
        def operand(of=wanted):
            return self.value(scope, of, uniform, depth)

        kind = self.weighted({"arithmetic": 6, "build": 3, "select": 2, "convert": 1, "reinterpret": 1})
        if kind == "build":
            return self.built_vector(scope, wanted, uniform, depth)
        if kind == "select":
            mask = f"{operand()} {self.pick('<', '>=', '!=')} {self.leaf(scope, wanted, uniform)}"
            return self.pick("select({}, {}, {})", "(({2}) ? {0} : {1})").format(operand(), operand(), mask)
        if kind == "convert":
            given = self.random.choice(self.style.scalars).with_width(wanted.width)
            return self.converted(operand(given), given, wanted)
        if kind == "reinterpret" and wanted.width != 3:
            return self.reinterpreted(scope, wanted, uniform, depth)
        if wanted.is_real:
            return f"({operand()} {self.pick('+', '-', '*')} {operand(self.pick(wanted, wanted.element))})"
        first, second = (f"as_{wanted.unsigned}({operand()})" for _ in range(2))
        operation = self.pick(
            "{} + {}",
            "{} - {}",
            "{} * {}",
            "{} ^ {}",
            "{} >> {}",
            "{} << {}",
            "min({}, {})",
            f"{{}} / ({{}} | ({wanted.unsigned})1)",
        )
        return f"as_{wanted}({operation.format(first, second)})"

    def built_vector(self, scope, wanted, uniform, depth):
        """From one scalar, or from parts."""
        if self.chance(0.3):
            return f"(({wanted})({self.value(scope, wanted.element, uniform, depth)}))"
        widths = {
            2: [1, 1],
            3: self.pick([1, 1, 1], [2, 1]),
            4: self.pick([1] * 4, [1, 3], [2, 2]),
            8: [4, 1, 3],
            16: [8, 8],
        }
        parts = [self.value(scope, wanted.with_width(one), uniform, depth - 1) for one in widths[wanted.width]]
        return f"(({wanted})({', '.join(parts)}))"

    def reinterpreted(self, scope, wanted, uniform, depth):
        shapes = [one.with_width(width) for one in INTEGERS for width in (1, 2, 4, 8, 16)]
        given = self.random.choice([one for one in shapes if one.size == wanted.size])
        return f"as_{wanted}({self.value(scope, given, uniform, depth)})"

    def component(self, scope, wanted, uniform, depth):
        """A swizzle of a vector, or one component that is chosen at run time."""
        if wanted.width == 1 and self.chance(0.2):
            return self.reinterpreted(scope, wanted, uniform, depth)
        variables = [one for one in self.readable(scope, uniform) if one.type.width > 1]
        if variables and self.chance(0.7):
            variable = self.random.choice(variables)
            given, text = variable.type, self.place(scope, variable, uniform)
        else:
            given = wanted.with_width(self.random.choice(self.style.widths))
            text = self.value(scope, given, uniform, depth)
        if wanted.width == 1 and self.chance(0.4):
            text = f"{text}[{self.below(scope, given.width, uniform, 0)}]"
        elif 2 * wanted.width == given.width and self.chance(0.5):
            text = f"{text}.{self.pick('lo', 'hi', 'even', 'odd')}"
        else:
            text = f"{text}.s{''.join(self.random.choices(COMPONENTS[: given.width], k=wanted.width))}"
        return self.converted(text, given.with_width(wanted.width), wanted)
