\name{gpu_devices}
\alias{gpu_devices}
\alias{gpu_device}
\alias{gpu_drivers}
\alias{gpu_driver}
\alias{gpu_trim}
\title{Devices and Drivers}
\description{
Find devices, read their properties, and learn why one is missing.
}
\usage{
gpu_devices(selector = "", each_card_once = FALSE)
gpu_device(x = NULL)
gpu_drivers()
gpu_driver(name)
gpu_trim(device = NULL)
}
\arguments{
  \item{selector}{terms joined by commas, with \code{|} between alternatives, such as \code{"gpu,fp64|host"}. A term is an id, a
    backend, \code{gpu}, \code{cpu}, \code{fp64}, \code{name=TEXT}, \code{uuid=TEXT} or \code{local-rank}.}
  \item{each_card_once}{whether to leave out a card's second listing, under another backend.}
  \item{x, device}{a selector, any object on a device, or \code{NULL} for the default device.}
  \item{name}{a backend, a compiler, or a library such as \code{"cublas"}.}
}
\details{
A device reads like a list of its properties: \code{names}, \code{[[}, \code{$} with partial matching, and \code{as.list}. So does a kernel.
\code{gpu_trim} gives the driver back the memory that is pooled.
}
\value{
\code{gpu_devices} and \code{gpu_drivers} give data frames, and \code{gpu_device} the best device that fits. \code{gpu_driver} gives a list,
whose \code{attempts} is each step of the search.
}
\examples{
gpu_devices("host")
gpu_device("host")$compute_units
}
