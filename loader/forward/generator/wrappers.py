"""Writes what every API has: its table of functions, the traced call of each, and the wrappers for look-ups."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from declarations import Function
from hooks import Hooks, is_context_query

# The trace shows the value behind a pointer through which a function writes. It must not read an array, which may be
# empty. Headers do not tell the two apart, but an array's name is nearly always a plural.
ARRAY_NAME = re.compile(r".*(s|List|Array|_list|_loc|Color|_work_size)|from|to|extra|data|edgeData")
SINGLE_NAME = re.compile(
    r"(p|ph)?(num|nb|Num)\w+|p?([Ff]lags|bytes|bias|Milliseconds)|\w*Status|ph?\w*Array|\w+Elements"
)


@dataclass(frozen=True)
class Api:
    namespace: str
    functions: list[Function]  # sorted by name
    hooks: Callable[[Function], Hooks]
    wrapper_count: int
    missing_result: Callable[[Function], str]  # a C++ expression for the result of a function that has no address
    # The members of loader::Api, as C++.
    description: str


def is_output(type_name: str, name: str) -> bool:
    """Whether the function may write one value through it. The C++ code reads it only if it is a scalar."""
    is_writable = type_name.endswith("**") or (type_name.endswith("*") and not type_name.startswith("const"))
    if not is_writable or type_name in ("void*", "char*"):
        return False
    return bool(SINGLE_NAME.fullmatch(name)) or not ARRAY_NAME.fullmatch(name)


def described_parameters(function: Function) -> str:
    """The parameter list as loader::CallDescription takes it."""
    described = []
    for type_name, name in zip(function.types, function.arguments, strict=True):
        described.append(f"Out<{type_name[:-1]}> {name}" if is_output(type_name, name) else f"{type_name} {name}")
    return f"({', '.join(described)})"


def hook_statement(code: str) -> Iterator[str]:
    if code:
        yield f"  call.run_hook([&] {{ {code}; }});"


def traced_call(api: Api, index: int, function: Function) -> Iterator[str]:
    """The function call_NAME, which the export and the wrappers share."""
    hooks = api.hooks(function)
    invocation = f"original({', '.join(function.arguments)})"
    parameters = ", ".join(["Callee callee", *function.parameters])
    yield f"[[gnu::noinline]] {function.result} call_{function.name}({parameters}) {{"
    yield f"  const auto original = reinterpret_cast<decltype(&::{function.name})>(callee.address);"
    is_traced = "trace::needs().details" if is_context_query(function) else "trace::enabled()"
    yield f"  if (original != nullptr && !{is_traced}) return {invocation};"
    # The API's own Call has the state of its hooks, which most functions can do without.
    needs_own_call = hooks != Hooks() or api.namespace == "opencl"
    yield f"  {api.namespace if needs_own_call else 'forward'}::Call call(kFunctions, {index}, callee);"
    if "errcode_ret" in function.arguments:
        yield "  errcode_ret = call.or_own_place(errcode_ret);"
    # These are the program's own arguments, which a hook may go on to change.
    values = ", ".join(f"TracedValue({name})" for name in function.arguments)
    yield f"  const std::array<TracedValue, {len(function.arguments)}> traced_arguments{{{values}}};"
    yield from hook_statement(hooks.before)
    yield "  call.start();"
    if function.result == "void":
        yield f"  if (original != nullptr) {invocation};"
    else:
        yield f"  {function.result} returned = original != nullptr ? {invocation} : {api.missing_result(function)};"
    traced_result = "TracedValue()" if function.result == "void" else "TracedValue(returned)"
    yield f"  call.stop({traced_result});"
    yield from hook_statement(f"if (!call.succeeded) return; {hooks.on_success}" if hooks.on_success else "")
    yield from hook_statement(hooks.after)
    yield f"  call.emit(traced_arguments, {traced_result});"
    yield "}" if function.result == "void" else "  return returned;\n}"


def wrapper(index: int, function: Function) -> str:
    arguments = ", ".join([f"forwarded[{index}].wrapped[kNumber]", *function.arguments])
    return (
        f"template <size_t kNumber> {function.result} wrapper_of_{function.name}({', '.join(function.parameters)}) "
        f"{{ return call_{function.name}({arguments}); }}"
    )


def table_and_calls(api: Api) -> Iterator[str]:
    yield f"namespace shim::forward::{api.namespace} {{\nnamespace {{\nusing loader::TracedValue;"
    yield "constinit Function forwarded[] = {"
    for function in api.functions:
        flag = "true" if is_context_query(function) else "false"
        yield f'    {{"{function.name}", "{described_parameters(function)}", {flag}}},'
    yield "};"
    for index, function in enumerate(api.functions):
        yield from traced_call(api, index, function)
        yield wrapper(index, function)
    yield "void* wrapper_of(size_t function, size_t number) {"
    yield f"  static_assert({api.wrapper_count} <= kMaxWrappers);"
    yield f"  static void* const kWrappers[][{api.wrapper_count}] = {{"
    for function in api.functions:
        wrappers = (f"(void*)wrapper_of_{function.name}<{number}>" for number in range(api.wrapper_count))
        yield f"      {{{', '.join(wrappers)}}},"
    yield f"  }};\n  return number < {api.wrapper_count} ? kWrappers[function][number] : nullptr;\n}}"
    yield f"constexpr loader::Api kTracedApi{{{api.description}}};"
    yield "}\nconstinit const FunctionTable kFunctions{kTracedApi, forwarded, wrapper_of};\n}"


def export(api: Api, function: Function, callee: str, preamble: str = "") -> str:
    """The exported function. `callee` is a C++ expression, in which `caller` is the return address."""
    return (
        f"{function.signature} {{\n  using namespace shim::forward::{api.namespace};\n"
        f"  const void* const caller = __builtin_return_address(0);\n{preamble}"
        f"  return call_{function.name}({', '.join([callee, *function.arguments])});\n}}"
    )


def constants(table: str, values: dict[str, str]) -> str:
    rows = ", ".join(f'{{"{name}", int64_t({value})}}' for name, value in values.items())
    return f"constexpr NamedConstant {table}[] = {{{rows}}};"


def namer(table: str) -> str:
    return f"[](uint64_t value) {{ return name_of_constant({table}, value); }}"
