\name{gpushim-package}
\alias{gpushim-package}
\alias{gpushim}
\title{Vectors, Matrices and Kernels on Any Device}
\description{
Start with \link{gpu_vector} for arithmetic, \link{gpu_load} for your own kernels, and \link{gpu_devices} to see what
there is.
}
\details{
A failure is an error of class \code{gpushim_error}, whose \code{status} is such as \code{"out_of_memory"}. Waits can be interrupted;
the work itself goes on. The garbage collector runs as device memory piles up, and when a device runs short of it.

An object stands for something in this process. After \code{readRDS} it gives an error, so save its values instead. In a
child of \code{mclapply}, objects of the parent give an error with the status \code{"forked"}, and the default device is \code{host}.
Workers of \code{makePSOCKcluster} can use the GPU.

Compiled kernels are kept, up to 64 MiB, in \code{tools::R_user_dir("gpushim", "cache")}.

Another package can have \code{LinkingTo: gpushim} and include \code{gpushim_r.h}, which gives it the whole C API and the memory
of a \code{gpu_matrix}.
}
