"""Writes the forwarding functions of the CUDA driver API."""

from collections.abc import Iterator

from declarations import Header, functions
from hooks import cuda_hooks
from wrappers import Api, constants, export, namer, table_and_calls


def constant_names(header: Header, types: set[str]) -> Iterator[str]:
    """Names the values of each enumeration that is the type of a parameter."""
    enumerations = {name: values for name, values in header.enumerations().items() if name in types}
    yield "namespace shim::forward::cuda {\nnamespace {"
    for name, values in enumerations.items():
        yield constants(f"k{name}", {value: f"::{value}" for value in values})
    yield "loader::ConstantNamer namer_for(std::string_view type, std::string_view) {"
    for name in enumerations:
        yield f'  if (type == "{name}" || type == "Out<{name}>") return {namer(f"k{name}")};'
    yield "  return nullptr;\n}"
    yield "std::string status_name(int status) {"
    yield "  const char* name = official_status_name(status);"
    yield "  return name != nullptr ? name : shim::cuda::status_name(status);\n}\n}"
    yield "const char* official_status_name(int status) {"
    yield "  for (const NamedConstant& known : kCUresult) {\n    if (known.value == status) return known.name;\n  }"
    yield "  return nullptr;\n}\n}"


def cuda_source(header: Header) -> Iterator[str]:
    api = Api(
        namespace="cuda",
        functions=functions(header.code, "cu"),
        hooks=cuda_hooks,
        wrapper_count=1,
        missing_result=lambda _: "::CUresult(status_of_missing_function())",
        description='"CUDA", status_name, ::CUDA_ERROR_NOT_READY, namer_for',
    )
    yield '#include "loader/forward/cuda/call.hpp"'
    yield '#include "loader/forward/cuda/mappings.hpp"'
    yield '#include "loader/forward/cuda/official.h"'
    # cuda.h defines many names as macros for their newest versions, and here each name must mean itself.
    yield from (f"#undef {function.name}" for function in api.functions)
    yield from constant_names(header, {name.rstrip("*") for function in api.functions for name in function.types})
    yield from table_and_calls(api)
    for index, function in enumerate(api.functions):
        yield export(api, function, f"linked_callee(forwarded[{index}], caller)")
