\name{gpu_vector}
\alias{gpu_vector}
\alias{gpu_matrix}
\alias{gpu_copy}
\alias{gpu_type}
\alias{gpu_array-class}
\alias{gpu_vector-class}
\alias{gpu_matrix-class}
\alias{show,gpu_array-method}
\alias{\%*\%,gpu_array,gpu_array-method}
\alias{\%*\%,gpu_array,ANY-method}
\alias{\%*\%,ANY,gpu_array-method}
\alias{crossprod,gpu_array,gpu_array-method}
\alias{crossprod,gpu_array,ANY-method}
\alias{crossprod,ANY,gpu_array-method}
\alias{tcrossprod,gpu_array,gpu_array-method}
\alias{tcrossprod,gpu_array,ANY-method}
\alias{tcrossprod,ANY,gpu_array-method}
\alias{rowSums,gpu_matrix-method}
\alias{colSums,gpu_matrix-method}
\alias{rowMeans,gpu_matrix-method}
\alias{colMeans,gpu_matrix-method}
\title{Vectors and Matrices on a Device}
\description{
Values that live on a device, and behave as R's do.
}
\usage{
gpu_vector(data = 0, type = NULL, device = NULL, length = NULL)
gpu_matrix(data = 0, nrow = NULL, ncol = NULL, type = NULL, device = NULL)
gpu_copy(x, type = gpu_type(x), device = NULL)
gpu_type(x)
}
\arguments{
  \item{data}{numbers, logicals, or for a vector raw bytes.}
  \item{type}{\code{"float"}, \code{"double"}, \code{"integer"}, \code{"logical"} or \code{"raw"}. By default numbers are double where the device
    has that, and else float, with one message.}
  \item{device}{as for \link{gpu_device}.}
  \item{length, nrow, ncol}{the size, to which \code{data} is recycled.}
  \item{x}{a \code{gpu_vector} or a \code{gpu_matrix}.}
}
\details{
They take the groups \code{Ops}, \code{Math} and \code{Summary}, \code{mean}, \code{is.na}, \code{\%*\%}, \code{t}, \code{crossprod}, \code{tcrossprod}, \code{solve},
\code{chol}, \code{det}, row and column sums and means, \code{dim}, names and subscripts. Results are base R's, to the precision and
range of the type, and missing values stay missing. Summaries and subscripts give ordinary values, and the rest stays on
the device. \code{as.vector} and \code{as.matrix} bring values back.

The device does \code{+ - * / ^}, comparisons, \code{abs}, \code{sqrt}, \code{exp}, \code{log}, \code{sin} to \code{atanh}, \code{sum}, \code{mean}, \code{min}, \code{max},
\code{range} and the linear algebra. R does the rest on a copy, which is slower: other functions, recycling, and comparisons,
integers, summaries and solvers that meet a missing value. The device gives no warning of a \code{NaN}, and has its own test
of whether a matrix is singular.

A function that R does not dispatch, such as \code{diag}, \code{drop} or \code{isTRUE}, needs the values themselves, and
so does \code{solve}, \code{c} or \code{max} whose first argument is an ordinary one.

A kernel changes its arguments in place, so after \code{b <- a} it changes both. Give it \code{gpu_copy(a)} to keep \code{a}. A raw
vector can be given to a pointer of any type.
}
\value{
A \code{gpu_vector} or a \code{gpu_matrix}; for \code{gpu_type}, a string.
}
\examples{
a <- gpu_matrix(diag(3), device = "host")
as.matrix(solve(a \%*\% a + a * a))
}
