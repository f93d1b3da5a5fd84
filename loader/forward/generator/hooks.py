"""What the trace does around particular functions, as C++ statements. call.hpp in each API's folder explains them.

In a statement, `call` is the Call, `returned` is the function's result, and a parameter has its name in the header.
"""

import re
from dataclasses import dataclass

from declarations import Function


@dataclass(frozen=True)
class Hooks:
    before: str = ""
    on_success: str = ""
    after: str = ""  # whatever the result

    def __add__(self, other: "Hooks") -> "Hooks":
        pairs = [(self.before, other.before), (self.on_success, other.on_success), (self.after, other.after)]
        return Hooks(*("; ".join(filter(None, pair)) for pair in pairs))


def creates(what: str, handle: str, size: str = "0") -> Hooks:
    return Hooks(on_success=f'call.creates("{what}", {handle}, {size})')


def retains(what: str, handle: str) -> Hooks:
    return Hooks(on_success=f'call.retains("{what}", {handle})')


def releases(what: str, handle: str) -> Hooks:
    return Hooks(on_success=f'call.releases("{what}", {handle})')


def matching(table: dict[str, Hooks], name: str) -> Hooks:
    """The sum of the hooks whose pattern matches the whole name."""
    return sum((hooks for pattern, hooks in table.items() if re.fullmatch(pattern, name)), Hooks())


def queues(statement: str) -> Hooks:
    return Hooks(before=f"call.{statement}", after="call.after_work()")


def launches(extra: str) -> Hooks:
    return Hooks(before='call.queues_work(STREAM, "")', after=f"call.after_launch(f, kernelParams, {extra})")


def loads(method: str, program: str, code: str, options: str = "") -> Hooks:
    arguments = f"returned, reinterpret_cast<const void* const*>({program}), {code}, {{{options}}}"
    return creates("program", f"*{program}") + Hooks(after=f"call.{method}({arguments})")


JIT_OPTIONS = "numOptions, options, optionValues"
LIBRARY_JIT_OPTIONS = "numJitOptions, jitOptions, jitOptionsValues"

# The patterns are for names without the suffixes _v2, _ptds and _ptsz. STREAM is the stream that the call uses.
CUDA_HOOKS = {
    "cuInit": Hooks(on_success="call.after_init()"),
    "cuGetProcAddress": Hooks(on_success="call.after_look_up(pfn)"),
    "cu(Ctx|Stream|Event)Synchronize": Hooks(on_success="collect_event_times()"),
    "cuStreamBegin(Capture|CaptureToGraph|RecaptureToGraph)": Hooks(before="call.begins_capture()"),
    "cuCtxDestroy": Hooks(before="pause_event_timers()", after="resume_event_timers(ctx, std::nullopt)"),
    "cuDevicePrimaryCtx(Release|Reset)": Hooks(
        before="pause_event_timers()", after="call.after_primary_context_change(dev)"
    ),
    # Work on the device.
    "cuLaunchKernel": launches("extra"),
    "cuLaunchCooperativeKernel": launches("nullptr"),
    "cuLaunchKernelEx": Hooks(after="call.shows_launch_config(config)") + launches("extra"),
    "cuGraphLaunch": queues('queues_work(STREAM, "graph")'),
    "cuMemcpy(Async)?": queues("queues_copy(STREAM, dst, src, ByteCount)"),
    "cuMemcpyHto[DA](Async)?": queues("queues_copy(STREAM, kOnDevice, CopyEnd(srcHost), ByteCount)"),
    "cuMemcpy[DA]toH(Async)?": queues("queues_copy(STREAM, CopyEnd(dstHost), kOnDevice, ByteCount)"),
    "cuMemcpy([DA]to[DA]|Peer)(Async)?": queues("queues_copy(STREAM, kOnDevice, kOnDevice, ByteCount)"),
    "cuMemcpy(2D|2DUnaligned|3D|3DPeer)(Async)?": queues("queues_copy(STREAM, pCopy)"),
    "cuMemcpy(3D)?BatchAsync": queues('queues_work(STREAM, "batch of copies")'),
    "cuMemcpyBatchAsync": Hooks(on_success="for (size_t size : std::span(sizes, count)) call.bytes += size"),
    **{f"cuMemsetD{8 * size}(Async)?": queues(f"queues_fill(STREAM, uint64_t{{{size}}} * N)") for size in (1, 2, 4)},
    **{
        f"cuMemsetD2D{8 * size}(Async)?": queues(f"queues_fill(STREAM, uint64_t{{{size}}} * Width * Height)")
        for size in (1, 2, 4)
    },
    # Memory.
    "cuMemAlloc(Managed|Async|FromPoolAsync)?": creates("buffer", "*dptr", "bytesize"),
    "cuMemAllocPitch": creates("buffer", "*dptr", "uint64_t{*pPitch} * Height"),
    "cuMemFree(Async)?": releases("buffer", "dptr"),
    "cuMemAllocHost|cuMemHostAlloc": creates("pinned buffer", "*pp", "bytesize"),
    "cuMemFreeHost": releases("pinned buffer", "p"),
    # A mapping holds a reference, so a program may release the handle as soon as it has mapped the memory.
    "cuMemCreate": creates("physical allocation", "*handle", "size"),
    "cuMemRetainAllocationHandle": retains("physical allocation", "*handle"),
    "cuMemRelease": releases("physical allocation", "handle"),
    "cuMemMap": Hooks(on_success="remember_mapping(ptr, handle)"),
    "cuMemUnmap": Hooks(on_success="forget_mappings(ptr, size)"),
    "cu(Array|Array3D|MipmappedArray)Create": creates("array", "*pHandle"),
    "cuArrayDestroy": releases("array", "hArray"),
    "cuMipmappedArrayDestroy": releases("array", "hMipmappedArray"),
    # Other objects.
    "cu(GreenCtx)?StreamCreate(WithPriority)?": creates("queue", "*phStream"),
    "cuStreamDestroy": releases("queue", "hStream"),
    "cuEventCreate|cuIpcOpenEventHandle": creates("event", "*phEvent"),
    "cuEventDestroy": releases("event", "hEvent"),
    "cuGraphCreate": creates("graph", "*phGraph"),
    "cuStreamEndCapture": creates("graph", "(phGraph != nullptr ? *phGraph : nullptr)"),
    "cuGraphClone": creates("graph", "*phGraphClone"),
    "cuGraphDestroy": releases("graph", "hGraph"),
    "cuGraphInstantiate(WithFlags|WithParams)?": creates("executable graph", "*phGraphExec"),
    "cuGraphExecDestroy": releases("executable graph", "hGraphExec"),
    # Programs and kernels.
    "cuModuleLoad": loads("after_load_of_file", "module", "fname"),
    "cuModuleLoadData": loads("after_load", "module", "image"),
    "cuModuleLoadDataEx": loads("after_load", "module", "image", JIT_OPTIONS),
    "cuModuleLoadFatBinary": loads("after_load", "module", "fatCubin"),
    "cuLibraryLoadData": loads("after_load", "library", "code", LIBRARY_JIT_OPTIONS),
    "cuLibraryLoadFromFile": loads("after_load_of_file", "library", "fileName", LIBRARY_JIT_OPTIONS),
    "cuLinkAddData": Hooks(after=f"call.after_link_input(returned, data, size, {{{JIT_OPTIONS}}})"),
    "cuLinkAddFile": Hooks(after=f"call.after_load_of_file(returned, nullptr, path, {{{JIT_OPTIONS}}})"),
    "cuModuleUnload": releases("program", "hmod") + Hooks(before="forget_program(hmod)"),
    "cuLibraryUnload": releases("program", "library") + Hooks(before="forget_program(library)"),
    "cuModuleGetFunction": Hooks(on_success="remember_kernel(*hfunc, hmod, name)"),
    "cuLibraryGetKernel": Hooks(on_success="remember_kernel(*pKernel, library, name)"),
    "cuKernelGetFunction": Hooks(on_success="remember_same_kernel(*pFunc, kernel)"),
}


def is_context_query(function: Function) -> bool:
    return function.name.partition("_")[0] in ("cuCtxGetCurrent", "cuCtxGetDevice", "cuDevicePrimaryCtxGetState")


def cuda_hooks(function: Function) -> Hooks:
    hooks = matching(CUDA_HOOKS, function.name.partition("_")[0])
    stream = "nullptr"
    if "hStream" in function.arguments:
        stream = "hStream"
    elif "config" in function.arguments:
        stream = "(config != nullptr ? config->hStream : nullptr)"
    if function.name.endswith(("_ptds", "_ptsz")):
        stream = f"or_per_thread({stream})"
    return Hooks(hooks.before.replace("STREAM", stream), hooks.on_success, hooks.after)


def command(name: str, size: str = "0", host: str = "nullptr") -> Hooks:
    return Hooks(before="call.needs_event(event)", on_success=f"call.queued(command_queue, {name}, {size}, {host})")


def makes_program(code: str = "") -> Hooks:
    return Hooks(on_success=f"call.made_program(returned, {code or '{}'})")


QUERY_OUTPUT = "{param_value_size, param_value, param_value_size_ret}"
BUFFER_REGION = "call.size_of_region(region)"

OPENCL_HOOKS = {
    "clGetExtensionFunctionAddress(ForPlatform)?": Hooks(
        on_success="returned = call.wrap_extension(func_name, returned)"
    ),
    "clFinish|clWaitForEvents|clRelease(CommandQueue|Context)": Hooks(after="collect_command_times()"),
    # Queues, whose profiling the program must not see.
    "clCreateCommandQueue(WithProperties(KHR)?)?": Hooks(
        before="call.adds_profiling(properties)", on_success="call.made_queue(returned)"
    ),
    "clGetCommandQueueInfo": Hooks(
        after=f"returned = call.hide_profiling_of_queue(returned, command_queue, param_name, {QUERY_OUTPUT})"
    ),
    "clGetEventProfilingInfo": Hooks(after="returned = call.hide_profiling_of_event(returned, event)"),
    "clGetEventInfo": Hooks(after="call.hide_reference_to_event(event, param_name, param_value)"),
    # Commands.
    "clEnqueue(NDRangeKernel|Task)": Hooks(
        before="call.needs_event(event)", after="call.after_launch(command_queue, kernel)"
    ),
    "clEnqueueNativeKernel": command('"native kernel"'),
    "clEnqueueReadBuffer": command("kCopyToHost", "size", "ptr"),
    "clEnqueueWriteBuffer": command("kCopyToDevice", "size", "ptr"),
    "clEnqueueCopyBuffer": command("kCopyOnDevice", "size"),
    "clEnqueueReadBufferRect": command("kCopyToHost", BUFFER_REGION, "ptr"),
    "clEnqueueWriteBufferRect": command("kCopyToDevice", BUFFER_REGION, "ptr"),
    "clEnqueueCopyBufferRect": command("kCopyOnDevice", BUFFER_REGION),
    "clEnqueueReadImage": command("kCopyToHost", "call.size_of_region(region, image)", "ptr"),
    "clEnqueueWriteImage": command("kCopyToDevice", "call.size_of_region(region, image)", "ptr"),
    "clEnqueueCopyImage(ToBuffer)?": command("kCopyOnDevice", "call.size_of_region(region, src_image)"),
    "clEnqueueCopyBufferToImage": command("kCopyOnDevice", "call.size_of_region(region, dst_image)"),
    "clEnqueue(SVMMemcpy(ARM)?|MemcpyINTEL)": command('"copy of shared virtual memory"', "size"),
    "clEnqueue(FillBuffer|SVMMemFill(ARM)?|MemFillINTEL|MemsetINTEL)": command("kFill", "size"),
    "clEnqueueFillImage": command("kFill", "call.size_of_region(region, image)"),
    "clEnqueueMapBuffer": command('"map"', "size") + Hooks(on_success="remember_pinned(returned, size)"),
    "clEnqueueMapImage": command('"map"', "call.size_of_region(region, image)"),
    "clEnqueueSVMMap(ARM)?": command('"map"', "size"),
    "clEnqueueUnmapMemObject": command('"unmap"') + Hooks(on_success="forget_pinned(mapped_ptr)"),
    "clEnqueueSVMUnmap(ARM)?": command('"unmap"'),
    r"clEnqueue(SVM)?MigrateMem\w*": command('"migrate"'),
    # Memory.
    "clCreateBuffer(WithProperties(INTEL)?)?": creates("buffer", "returned", "size"),
    "clCreateImage(2D|3D|WithProperties)?|clCreatePipe": Hooks(on_success="call.made_image(returned)"),
    "clCreateSubBuffer": Hooks(on_success="call.made_view(returned, buffer)"),
    r"clCreateFrom\w+|clImportMemoryARM": creates("buffer", "returned"),
    "clSVMAlloc(ARM)?|cl(Device|Shared)MemAllocINTEL": creates("shared virtual memory", "returned", "size"),
    "clSVMFree(ARM)?": releases("shared virtual memory", "svm_pointer"),
    "clEnqueueSVMFree(ARM)?": Hooks(
        on_success="for (void* one : std::span(svm_pointers, num_svm_pointers)) "
        'call.releases("shared virtual memory", one)'
    ),
    "clHostMemAllocINTEL": creates("pinned buffer", "returned", "size")
    + Hooks(on_success="remember_pinned(returned, size)"),
    "clMem(Blocking)?FreeINTEL": releases("shared virtual memory", "ptr")
    + releases("pinned buffer", "ptr")
    + Hooks(on_success="forget_pinned(ptr)"),
    # Programs and kernels.
    "clCreateProgramWithSource": makes_program("ProgramCode::from_source(count, strings, lengths)"),
    "clCreateProgramWithBinary": makes_program('ProgramCode::from_binary(binaries[0], lengths[0], "bin")'),
    "clCreateProgramWithIL(KHR)?": makes_program('ProgramCode::from_binary(il, length, "spv")'),
    "clCreateProgramWithBuiltInKernels|clLinkProgram": makes_program(),
    "cl(Build|Compile)Program": Hooks(
        before="save_program(program, options)", after="call.after_build(returned, program)"
    ),
    "clLinkProgram": Hooks(after="call.after_build(*errcode_ret, returned)"),
    "clCreateKernel": Hooks(on_success="call.made_kernel(returned)"),
    "clCreateKernelsInProgram": Hooks(
        before="num_kernels_ret = call.or_own_place(num_kernels_ret)",
        on_success="call.made_kernels(kernels, *num_kernels_ret)",
    ),
    "clCloneKernel": creates("kernel", "returned") + Hooks(on_success="remember_clone(returned, source_kernel)"),
    "clSetKernelArg": Hooks(on_success="call.set_argument(kernel, arg_index, arg_value, arg_size)"),
    "clSetKernelArg(SVMPointer(ARM)?|MemPointerINTEL)": Hooks(
        on_success="call.set_argument(kernel, arg_index, &arg_value, sizeof arg_value)"
    ),
    r"clCreateUserEvent|clCreateEventFrom\w+": creates("event", "returned"),
}

# The summary's name for each kind of object that clRetain... and clRelease... count.
OPENCL_OBJECTS = {
    "MemObject": "buffer",
    "CommandQueue": "queue",
    "Program": "program",
    "Kernel": "kernel",
    "Event": "event",
}


def opencl_hooks(function: Function) -> Hooks:
    hooks = matching(OPENCL_HOOKS, function.name)
    for kind, what in OPENCL_OBJECTS.items():
        if function.name == f"clRetain{kind}":
            hooks += retains(what, function.arguments[0])
        if function.name == f"clRelease{kind}":
            hooks += releases(what, function.arguments[0])
    if ("cl_event*", "event") in zip(function.types, function.arguments, strict=True):
        hooks += Hooks(on_success='if (call.is_programs_event(event)) call.creates("event", *event)')
    blocking = [name for name in function.arguments if name.startswith("blocking")]
    if blocking:
        hooks += Hooks(after=f"if ({blocking[0]} != CL_FALSE) collect_command_times()")
    return hooks


TOOL_HOOKS = {
    "nvrtcCreateProgram": Hooks(on_success="remember_source(*prog, src)"),
    "nvrtcCompileProgram": Hooks(before="call.compiles(prog, numOptions, options)", after="call.after_compile(prog)"),
    "nvrtcDestroyProgram": Hooks(before="if (prog != nullptr) forget_source(*prog)"),
    r"cupti\w+": Hooks(before="give_way(callee.address)"),
}


def tool_hooks(function: Function) -> Hooks:
    return matching(TOOL_HOOKS, function.name)
