\name{gpushim-package}
\alias{gpushim-package}
\alias{gpushim}
\title{Vectors, Matrices and Kernels on Any Device}
\description{
Start with \link{gpu_vector} for arithmetic, \link{gpu_load} for your own kernels, \link{gpu_image} for their images, and
\link{gpu_devices} to see what there is.
}
\details{
A failure is an error of class \code{gpushim_error}, whose \code{status} is a name such as \code{"out_of_memory"}. Waits can be interrupted;
the queued work keeps running. The garbage collector runs as device memory piles up, and when a device runs short of it.

\code{saveRDS} and \code{save} store the values and the type of a \code{gpu_vector} or a \code{gpu_matrix}. Reading them needs this
package, of the same or a later version. A value that is read back goes to the device of the first operand or kernel that it is used
with, or to the default device.
Any other gpushim object is valid only in the process that made it, and after \code{readRDS} gives an error. In a
child of \code{mclapply}, objects of the parent give an error with the status \code{"forked"}, and the default device is \code{host}.
Workers of \code{makePSOCKcluster} can use the GPU.

Compiled kernels are cached, up to 64 MiB, in \code{tools::R_user_dir("gpushim", "cache")}.

Another package can have \code{LinkingTo: gpushim} and include \code{gpushim_r.h}, which gives it the whole C API and the memory
of a \code{gpu_matrix}.
}
