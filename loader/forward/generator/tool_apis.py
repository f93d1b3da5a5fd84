"""Writes the interposer's forwarding functions of NVRTC and CUPTI."""

from collections.abc import Iterator

from declarations import Header, functions
from hooks import tool_hooks
from wrappers import Api, export, table_and_calls


def tools_source(header: Header) -> Iterator[str]:
    yield '#include "loader/forward/cuda/cupti.hpp"'
    yield '#include "loader/forward/interposer/tools.h"'
    yield '#include "loader/forward/interposer/tools.hpp"'
    for prefix in ("nvrtc", "cupti"):
        api = Api(
            namespace=prefix,
            functions=functions(header.code, prefix),
            hooks=tool_hooks,
            wrapper_count=4,
            missing_result=lambda _: "kMissing",
            description=f'"{prefix.upper()}", status_name',
        )
        yield from table_and_calls(api)
        for index, function in enumerate(api.functions):
            yield export(api, function, f"shim::forward::linked_tool(forwarded[{index}], caller)")
