\name{gpu_image}
\alias{gpu_image}
\alias{gpu_sampler}
\alias{gpu_image_size}
\alias{gpu_image_read}
\alias{gpu_image_write}
\alias{gpu_image_fill}
\alias{gpu_copy_region}
\title{Images, Samplers and Rectangular Copies}
\description{
Make the arguments for OpenCL C's \code{image2d_t}, its other images and \code{sampler_t}. Read, write, fill and copy a region of an
image, or copy a block of a matrix.
}
\usage{
gpu_image(pixels = 0, type = NULL, kind = NULL, order = NULL,
  access = "read_write", device = NULL, dim = NULL)
gpu_sampler(normalized = FALSE, addressing = "clamp_to_edge",
  filter = "nearest", device = NULL)
gpu_image_size(image)
gpu_image_read(image, at = 1, size = NULL, queue = NULL)
gpu_image_write(image, pixels, at = 1, queue = NULL)
gpu_image_fill(image, color, at = 1, size = NULL, queue = NULL)
gpu_copy_region(to, from, size = NULL, to_at = 1, from_at = 1, queue = NULL)
}
\arguments{
  \item{pixels}{an array of (height, width) or (height, width, channels), such as \code{png::readPNG} gives, a \link{gpu_matrix}, or an image.}
  \item{type}{how a channel is stored; see below. By default doubles are \code{"float"}, integers \code{"integer"}, and raw bytes \code{"unorm8"}.}
  \item{kind}{\code{"1d"} or \code{"1d_buffer"} for (width), \code{"1d_array"} for (layers, width), \code{"2d"}, \code{"2d_array"} for (height, width, layers), or
    \code{"3d"} for (height, width, depth). The channels may follow as one more axis. By default one axis is 1-D, four are 3-D, and the rest 2-D.}
  \item{order}{the channels: by default \code{"r"}, \code{"rg"}, \code{"rgb"} or \code{"rgba"}, and otherwise \code{"a"}, \code{"ra"}, \code{"bgr"}, \code{"bgra"}, \code{"argb"},
    \code{"intensity"} or \code{"luminance"}.}
  \item{access}{what kernels may do: \code{"read_only"}, \code{"write_only"} or \code{"read_write"}.}
  \item{device}{as for \link{gpu_device}.}
  \item{dim}{the dimensions of an image that is filled with \code{pixels}, which is then one number.}
  \item{normalized}{whether coordinates go from 0 to 1 across an image. Otherwise they count pixels.}
  \item{addressing}{what lies outside the image: \code{"clamp_to_edge"}, \code{"clamp"}, \code{"repeat"}, \code{"mirrored_repeat"} or \code{"none"}.}
  \item{filter}{\code{"nearest"} or \code{"linear"}.}
  \item{image}{an image from \code{gpu_image}.}
  \item{at, to_at, from_at}{where a region starts, such as \code{c(row, column)}, counted from 1. One number stands for every axis.}
  \item{size}{a region's size along the same axes, without the channels. By default it reaches to the end of the image or the source.}
  \item{color}{red, green, blue and alpha, a number for each channel, or one for them all. It is converted as \code{write_image} converts it.}
  \item{to, from}{two images of one format, two matrices or two vectors of one type, or an image and a \link{gpu_vector}. The regions may not overlap.}
  \item{queue}{a \link{gpu_queue}, in place of the device's default one.}
}
\details{
The pixel \code{pixels[row, column, ]} is at \code{(int2)(column - 1, row - 1)} in a kernel. R has the numbers that a kernel sees:
\tabular{lll}{
  type \tab numbers \tab a kernel uses \cr
  \code{"float"}, \code{"half"} \tab any, rounded to that type. \code{NA} becomes \code{NaN} \tab \code{read_imagef} \cr
  \code{"unorm8"}, \code{"unorm16"} \tab 0 to 1 \tab \code{read_imagef} \cr
  \code{"snorm8"}, \code{"snorm16"} \tab -1 to 1 \tab \code{read_imagef} \cr
  \code{"int8"}, \code{"int16"}, \code{"integer"} \tab whole numbers \tab \code{read_imagei} \cr
  \code{"uint8"}, \code{"uint16"}, \code{"uint32"} \tab whole numbers \tab \code{read_imageui}
}
Pixels that do not fit are refused. No image stores doubles. Three channels are stored with an opaque alpha, and read back as three.

A vector that is copied to or from an image has the pixels as the image stores them: the channels of a pixel together, four in place
of three, and row after row. It has the image's type, or is raw.

Like a kernel, these functions change \code{image} and \code{to} in place. \code{saveRDS} does not store an image's pixels: save \code{as.array(image)}.
}
\value{
An image has \code{dim}, and \code{as.array} downloads it, as \code{gpu_image_read} does a region. \code{gpu_image_size} gives the \code{size} of a launch
that has a work-item for each pixel, such as \code{c(width, height)}.
}
\examples{
image <- gpu_image(array(0.5, c(2, 4, 3)), device = "host")
gpu_image_fill(image, c(1, 0, 0), at = c(1, 3))
as.array(image)[, , 1]
}
