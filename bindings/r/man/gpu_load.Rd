\name{gpu_load}
\alias{gpu_load}
\alias{gpu_load_file}
\alias{gpu_code}
\alias{gpu_code_file}
\alias{gpu_pack}
\alias{gpu_signatures}
\alias{gpu_variable}
\alias{gpu_launch}
\alias{gpu_resident_groups}
\alias{gpu_local}
\alias{gpu_null}
\title{Load and Launch Kernels}
\description{
Build OpenCL C, PTX, CUDA C++, a cubin, a fatbin or a bundle, and queue its kernels.
}
\usage{
gpu_load(code, device = NULL, ...)
gpu_load_file(path, device = NULL, ...)
gpu_code(code, name = NULL, kind = "detect")
gpu_code_file(path, kind = "detect")
gpu_pack(code, targets = character(), variants = list(), more = list())
gpu_signatures(x)
gpu_variable(program, name, type)
gpu_launch(kernel, ...)
gpu_resident_groups(kernel, local, shared_bytes = 0, cluster = NULL)
gpu_local(bytes)
gpu_null()
}
\arguments{
  \item{code}{lines of text, raw bytes, or code from \code{gpu_code}.}
  \item{device}{a device, or a selector for the devices to choose from.}
  \item{\dots}{for a launch, the kernel's arguments in order, and the named options below. For loading, the build options \code{defines} and \code{headers} (named lists),
    \code{include_folders}, \code{math} (\code{"strict"} or \code{"fast"}), \code{cuda_flags}, \code{opencl_flags}, \code{link} and \code{instantiate}.}
  \item{path}{a file, whose folder is searched for what it includes.}
  \item{name}{the code's name in messages, or the name of a CUDA module's variable.}
  \item{kind}{\code{"ptx"}, \code{"cubin"}, \code{"fatbin"}, \code{"opencl_c"}, \code{"cuda_cpp"} or \code{"bundle"}, if it cannot be detected from the content.}
  \item{targets}{some of \code{"ptx"}, \code{"x86-64"}, \code{"x86-64-avx2"}, \code{"x86-64-avx512"} and \code{"aarch64"}, and for CUDA C++ such as \code{"sm_90a"}; by default all.}
  \item{more}{a list of other code for the same bundle, such as the CUDA C++ twin of OpenCL C.}
  \item{local, shared_bytes, cluster}{as for a launch.}
  \item{variants}{a list of options for each variant.}
  \item{x}{a program, a kernel, or code that is PTX or a bundle.}
  \item{program}{a program from \code{gpu_load}.}
  \item{type}{as for \link{gpu_vector}.}
  \item{kernel}{\code{program$name}, or \code{program[["name"]]}.}
  \item{bytes}{the size of the local memory that each work-group gets for this argument.}
}
\details{
A launch needs \code{size} or \code{grid}.
\describe{
  \item{\code{size}, \code{local}}{the number of work-items along 1 to 3 axes, and the work-group size. An axis that either leaves out is 1.}
  \item{\code{grid}}{in place of \code{size}, the number of work-groups. For CUDA's own code, \code{"max"} is as many as run at once,
    which \code{gpu_resident_groups} counts.}
  \item{\code{cluster}}{for CUDA's own code, the work-groups in a cluster.}
  \item{\code{cooperative}}{for CUDA's own code, whether all work-groups must run at once.}
  \item{\code{offset}}{added to OpenCL C's global ids. An axis that is left out is 0.}
  \item{\code{shared_bytes}}{CUDA's dynamic shared memory.}
  \item{\code{round_up}}{whether to round \code{size} up to a multiple of \code{local}.}
  \item{\code{queue}}{a \link{gpu_queue}, in place of the device's default one.}
}
A number is converted to its parameter's type, and is refused if it does not fit. Use raw bytes for a struct, or for a
number whose type the compiled code does not give. \code{gpu_null()} is a null pointer. \code{NULL} is refused, since it is what a
misspelt list element returns. A \code{float3} is padded to four numbers, so \code{float3*} takes a matrix of 4 rows, not 3.
Images and samplers come from \link{gpu_image} and \link{gpu_sampler}.

A kernel changes vectors and matrices in place. OpenCL C on CUDA or on \code{host} needs clang and libclc, unless
\code{gpu_pack} has made a bundle of it.
}
\value{
A program has its kernels by name, and \code{$device} and \code{$log}. \code{gpu_pack} gives raw bytes, \code{gpu_signatures} a data frame
for each kernel, and \code{gpu_variable} a \code{gpu_vector}. \code{gpu_launch} is asynchronous, and returns nothing.
}
\examples{
if (gpu_driver("clang")$ok) {
  program <- gpu_load(device = "host",
    "kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }")
  x <- gpu_vector(1:3, "float", program$device)
  gpu_launch(program$twice, x, size = 3)
  x
}
}
