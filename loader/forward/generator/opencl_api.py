"""Writes the forwarding functions of OpenCL, and the symbol versions of libOpenCL."""

import re
from collections.abc import Iterator

from declarations import Function, Header, functions
from hooks import opencl_hooks
from wrappers import Api, constants, export, namer, table_and_calls

# The dispatch table only grows, and each version of OpenCL begins at one of these slots.
FIRST_SLOTS = {
    "clGetPlatformIDs": "1.0",
    "clSetEventCallback": "1.1",
    "clCreateSubDevices": "1.2",
    "clCreateCommandQueueWithProperties": "2.0",
    "clCloneKernel": "2.1",
    "clSetProgramReleaseCallback": "2.2",
    "clCreateBufferWithProperties": "3.0",
}

# The status for an invalid object of each type.
INVALID_OBJECT_STATUS = {
    "cl_platform_id": "CL_INVALID_PLATFORM",
    "cl_device_id": "CL_INVALID_DEVICE",
    "cl_context": "CL_INVALID_CONTEXT",
    "cl_command_queue": "CL_INVALID_COMMAND_QUEUE",
    "cl_mem": "CL_INVALID_MEM_OBJECT",
    "cl_sampler": "CL_INVALID_SAMPLER",
    "cl_program": "CL_INVALID_PROGRAM",
    "cl_kernel": "CL_INVALID_KERNEL",
    "cl_event": "CL_INVALID_EVENT",
}

# A call goes to the vendor that owns its first argument. In these functions the first argument is not an object, so
# each has an expression for the object that decides, and the status to return if no vendor owns it.
DECIDING_OBJECTS = {
    "clGetPlatformIDs": ("nullptr", "CL_PLATFORM_NOT_FOUND_KHR"),
    "clCreateContext": ("first_of({1}, {2})", "CL_INVALID_VALUE"),
    "clCreateContextFromType": ("router.platform_in({0})", "CL_INVALID_PLATFORM"),
    "clGetGLContextInfoKHR": ("router.platform_in({0})", "CL_INVALID_PLATFORM"),
    "clWaitForEvents": ("first_of({0}, {1})", "CL_INVALID_VALUE"),
    "clUnloadCompiler": ("router.or_default(nullptr)", "CL_SUCCESS"),
    "clGetExtensionFunctionAddress": ("router.or_default(nullptr)", "CL_INVALID_PLATFORM"),
}


def exports(header: Header) -> list[tuple[Function, str]]:
    """The functions that libOpenCL exports, which are those in the dispatch table, each with its slot's version."""
    declared = {function.name: function for function in functions(header.code, "cl")}
    table = header.code[header.code.index("struct _cl_icd_dispatch {") :].partition("} cl_icd_dispatch;")[0]
    found, version = [], ""
    for slot in re.findall(r"\b(cl[A-Z]\w*) ?;", table):
        version = FIRST_SLOTS.get(slot, version)
        if slot in declared:
            found.append((declared[slot], version))
    return found


def missing_result(function: Function) -> str:
    if function.name in DECIDING_OBJECTS:
        invalid = DECIDING_OBJECTS[function.name][1]
    else:
        invalid = INVALID_OBJECT_STATUS.get("".join(function.types[:1]), "CL_INVALID_VALUE")
    if function.result == "cl_int":
        return f"call.status_of_missing_function({invalid})"
    errcode = "errcode_ret" if "errcode_ret" in function.arguments else "nullptr"
    return f"call.object_of_missing_function({invalid}, {errcode})"


def routed_export(api: Api, function: Function) -> str:
    deciding_object = DECIDING_OBJECTS.get(function.name, ("{0}",))[0].format(*function.arguments)
    preamble = "  const Router& router = Router::instance(caller);\n"
    if function.types[:1] == ["cl_platform_id"]:
        preamble += f"  {deciding_object} = router.or_default({deciding_object});\n"
    preamble += f"  const Target& owner = router.target_of({deciding_object});\n"
    return export(
        api, function, f'linked_callee(owner, (void*)owner.{function.name}, "{function.name}", caller)', preamble
    )


def constant_names(header: Header) -> Iterator[str]:
    """OpenCL's constants are macros. Statuses are negative, and each query has a number of its own from 0x900 on."""
    numbers = {name: value for name, value in header.numbers.items() if name.startswith("CL_")}
    statuses = {name: str(value) for name, value in numbers.items() if -(1 << 15) < value < 0 and "_EXP" not in name}
    yield "namespace shim::forward::opencl {\nnamespace {"
    yield constants("kStatuses", {"CL_SUCCESS": "0"} | statuses)
    yield constants("kQueries", {name: str(value) for name, value in numbers.items() if 0x900 <= value < 0x7FFF})
    yield "loader::ConstantNamer namer_for(std::string_view, std::string_view parameter) {"
    yield f'  if (parameter == "param_name") return {namer("kQueries")};'
    yield "  return nullptr;\n}"
    yield "std::string status_name(int status) {"
    yield "  const std::string name = name_of_constant(kStatuses, uint64_t(status));"
    yield "  return name.empty() ? shim::opencl::status_name(status) : name;\n}\n}\n}"


def opencl_source(header: Header) -> Iterator[str]:
    api = Api(
        namespace="opencl",
        functions=functions(header.code, "cl"),
        hooks=opencl_hooks,
        wrapper_count=4,
        missing_result=missing_result,
        description='"OpenCL", status_name, 0, namer_for',
    )
    yield '#include "loader/forward/opencl/call.hpp"'
    yield '#include "loader/opencl/driver.hpp"'
    yield '#pragma GCC diagnostic ignored "-Wdeprecated-declarations"'
    yield from constant_names(header)
    yield from table_and_calls(api)
    yield "std::span<const shim::forward::opencl::Export> shim::forward::opencl::exports() {"
    yield "  static constexpr Export kExports[] = {"
    exported = exports(header)
    for function, version in exported:
        yield f'      {{"{function.name}", offsetof(cl_icd_dispatch, {function.name}), "{version}"}},'
    yield "  };\n  return kExports;\n}"
    for function, _ in exported:
        yield routed_export(api, function)


def version_script(_header: Header) -> Iterator[str]:
    """A linker script with libOpenCL's symbol versions, which a linked program requires of the stand-in."""
    for version in FIRST_SLOTS.values():
        yield f"OPENCL_{version} {{ }};"
