\name{gpu_graph}
\alias{gpu_graph}
\alias{gpu_graph_launch}
\alias{gpu_graph_copy}
\alias{gpu_graph_fill}
\alias{gpu_graph_set}
\alias{gpu_replay}
\title{Record Work and Replay It}
\description{
A graph is a list of launches, copies and fills on one device, which is recorded once and replayed many times. These functions change it in place.
}
\usage{
gpu_graph(device = NULL)
gpu_graph_launch(graph, kernel, ...)
gpu_graph_copy(graph, to, from, size = NULL, to_at = 1, from_at = 1)
gpu_graph_fill(graph, x, value, at = 1, size = NULL)
gpu_graph_set(graph, step, position, value)
gpu_replay(graph, queue = NULL)
}
\arguments{
  \item{device}{as for \link{gpu_device}.}
  \item{graph}{a graph from \code{gpu_graph}.}
  \item{kernel, \dots, queue}{as for \link{gpu_launch}.}
  \item{to, from, x}{vectors, matrices or images. \code{to} and \code{x} are changed in place.}
  \item{size, to_at, from_at, at}{a region, as for \link{gpu_copy_region} and \link{gpu_image_fill}.}
  \item{value}{the number or colour to fill with, or the kernel's new argument.}
  \item{step, position}{the number of the launch in the graph, and of the argument in that launch. Both count from 1.}
}
\value{
The graph, whose \code{length} is its number of steps. \code{gpu_replay} returns nothing.
}
\examples{
x <- gpu_vector(1:3, device = "host")
gpu_replay(gpu_graph_fill(gpu_graph("host"), x, 7))
x
}
