"""Random loads from read-only memory, with each kind of index that a vectoriser tells apart."""

from .expressions import Expressions
from .value_types import Type

# `in` points at the middle of a read-only table. From there it has this many elements of any scalar type each way.
TABLE_LENGTH = 70000
EDGE_LENGTH = 37  # `edge` has this many uints, and ends at a page that cannot be read. `brink` starts at one


class Loads(Expressions):
    def load(self, scope, wanted, uniform, depth):
        if wanted.width > 1:
            # An index of at most a few thousand keeps even 16 elements within the table.
            index = (
                self.below(scope, 99, True, 0)
                if uniform
                else self.pick("i", "x", "2 * i + 1", self.below(scope, 999, False, 0))
            )
            table = self.table(wanted.element)
            return self.pick(f"vload{wanted.width}({index}, {table} + 1)", f"{self.table(wanted)}[{index}]")
        if self.chance(0.1):
            return f"(({wanted})primes[{self.below(scope, 8, uniform, 0)}])"
        if not uniform and self.chance(0.35):
            return self.guarded_load(scope, wanted)
        index = self.below(scope, 999, True, depth) if uniform else self.index(scope, depth)
        return f"{self.table(wanted)}[{index}]"

    def table(self, element):
        """Reals have tables of their own, since random bits would be mostly huge or tiny."""
        return f"((global const {element}*){element.name + 's' if element.is_real else 'in'})"

    def index(self, scope, depth):
        """An index into a table: consecutive, reversed, strided, clamped, wrapped or gathered."""
        index_type = self.pick("int", "int", "uint", "uint", "size_t", "long")
        position = self.pick("i", "x", "lid" if self.style.uses_groups else "x")
        if self.style.has_small_offsets and self.chance(0.4):
            position = "get_global_id(0)"
        start = self.pick(str(self.random.randrange(20)), f"({index_type}){self.below(scope, 50, True, 0)}")
        indices = [one for one in scope.variables if one.is_index]
        if indices and self.chance(0.6):
            variable = self.random.choice(indices[-2:])
            if variable.is_uniform:
                start = f"({index_type}){variable.pattern}"
            else:
                position = variable.pattern
        position = f"({index_type}){position}"
        narrow, limit = self.pick(("uchar", 256), ("char", 128), ("ushort", 65536), ("short", 32768))
        near_limit = limit - self.pick(
            7, 15, 15, self.random.randint(1, 20)
        )  # most wrap around in a vector's last lane
        return self.pick(
            position,
            f"{position} + {start}",
            f"{position} + {start}",
            f"{start} * ({index_type})n + {position}",
            f"2000 - {position}",
            f"(int){position} - 9",
            f"-(int){position}",
            f"{self.pick(2, 3, 4, 16)} * {position} + {start}",
            f"{position} * ({start} & 7)",
            f"({position} + {start}) % ({index_type})n",
            f"({position} + {start}) & {self.pick('(n - 1)', '255', '63')}",
            f"{position} > {self.random.randrange(20)} ? {position} - 1 : {self.pick(position, '0', start)}",
            f"({position} << 3) >> {self.pick(1, 2, 3)}",
            f"2 * {position} {self.pick('| 1', '^ 1', '^ 2', '& ~3')}",
            f"(int)~{position}",
            f"{position} {self.pick('/ 2', '>> 2', '% 5', '& 15', '& ~3', '^ 1', '| 1', '& 31')}",
            f"clamp((int){position} - {self.random.randrange(9)}, 0, (int)n - 3 + 2 * (n < 3))",
            f"min({position} + 1, ({index_type})(n - 1))",
            f"({narrow})({position} + {near_limit})",
            f"({narrow})({position} + {near_limit} + {start}) + 3",
            f"({narrow})get_global_id(0)",
            "(uint)get_global_id(0) - (uint)get_global_offset(0)",
            "(long)(int)get_global_id(0) % 1000",
            self.value(scope, self.pick(Type("uchar"), Type("short")), False, depth),
            self.below(scope, 1000, False, depth),
        )

    def guarded_load(self, scope, wanted):
        """A load that faults if it is done for a work-item that does not ask for it."""
        position = self.pick("i", "x")
        shift = self.pick(str(self.random.randrange(1, 20)), "a % 20")
        condition = self.condition(scope, False, 0)
        narrow, per_uint = self.pick(("uchar", 4), ("ushort", 2))
        width = self.pick(2, 3, 4)
        vector = f"vload{width}({position}, edge + {EDGE_LENGTH % width})"
        text = self.pick(
            f"{position} < {EDGE_LENGTH * per_uint} ? ((global const {narrow}*)edge)[{position}] : 11",
            f"{position} < {EDGE_LENGTH // width} ? {vector}.s{width - 1} : 12",
            f"{position} < {EDGE_LENGTH // 2} ? fold(((global const ulong*)(edge + 1))[{position}]) : 13",
            f"{position} < {EDGE_LENGTH} ? edge[{position}] : 1",
            f"{position} + {shift} < {EDGE_LENGTH} ? edge[{position} + {shift}] : 2",
            f"{position} - {shift} < {EDGE_LENGTH} ? brink[{position} - {shift}] : 3",  # the first indices wrap around
            f"(int){position} >= (int)({shift}) ? brink[(int){position} - (int)({shift})] : 4",
            f"{position} < {EDGE_LENGTH} ? brink[{EDGE_LENGTH - 1} - {position}] : 5",
            f"2 * {position} < {EDGE_LENGTH} ? edge[2 * {position}] : 6",
            f"{position} > n ? nowhere[{self.pick('a', position, '0')}] : 7",
            f"{position} == n + {shift} ? edge[far] : 8",
            f"({condition} ? {position} % 9 : far + i) < 9 + zero ? edge[{condition} ? {position} % 9 : far + i] : 9",
            f"({condition} ? edge : nowhere) ? ({condition} ? edge : nowhere)[{self.pick('3', 'a % 9', 'i % 9')}] : 10",
        )
        return f"(({wanted})({text}))"
