# Converts between R's arrays of pixels and the bytes that an image stores. R has the axes (height, width, depth,
# channels), and the first is the fastest. In an image the channels are the fastest, and then come the width, the height
# and the depth.

# `low` and `high` are the range of a stored integer, and `scale` is the one that a kernel reads as 1.
channel_types <- data.frame(
  row.names = c(
    "float", "half", "unorm8", "unorm16", "snorm8", "snorm16", "int8", "int16", "integer", "uint8", "uint16", "uint32"
  ),
  constant = c("F32", "F16", "UNORM8", "UNORM16", "SNORM8", "SNORM16", "I8", "I16", "I32", "U8", "U16", "U32"),
  size = c(4, 2, 1, 2, 1, 2, 1, 2, 4, 1, 2, 4),
  low = c(NA, NA, 0, 0, -127, -32767, -128, -32768, 1 - 2^31, 0, 0, 0),
  high = c(NA, NA, 255, 65535, 127, 32767, 127, 32767, 2^31 - 1, 255, 65535, 2^32 - 1),
  scale = c(1, 1, 255, 65535, 127, 32767, 1, 1, 1, 1, 1, 1)
)

# As a kernel sees it.
opaque_alpha <- function(type) {
  channel <- channel_types[type, ]
  if (is.na(channel$high)) 1 else channel$high / channel$scale
}

# A tie rounds to even. A carry out of the significand adds to the exponent's field, as it should.
half_bits <- function(values) {
  magnitude <- pmin(abs(values), 2^16)
  exponent <- pmax(floor(log2(magnitude)), -14)
  bits <- (exponent + 14) * 1024 + round(magnitude * 2^(10 - exponent)) + 32768 * (values < 0)
  replace(bits, is.na(values), 0x7e00)
}

half_values <- function(bits) {
  exponent <- bits %/% 1024 %% 32
  fraction <- bits %% 1024
  values <- (fraction + 1024 * (exponent > 0)) * 2^(pmax(exponent, 1) - 25)
  values[exponent == 31] <- ifelse(fraction[exponent == 31] == 0, Inf, NaN)
  values * (1 - 2 * (bits >= 32768))
}

stored_integers <- function(values, type) {
  channel <- channel_types[type, ]
  stored <- if (channel$scale > 1) round(values * channel$scale) else values
  if (anyNA(stored) || any(stored < channel$low | stored > channel$high | stored %% 1 != 0)) {
    refuse(
      "pixels of the type %s must be %s from %.0f to %.0f, and not NA",
      type, if (channel$scale > 1) "numbers" else "whole numbers", channel$low / channel$scale, opaque_alpha(type)
    )
  }
  # The only number that as.integer() cannot take here is -2^31, and NA has its bits.
  suppressWarnings(as.integer(stored - 2^32 * (stored >= 2^31)))
}

channel_bytes <- function(values, type) {
  if (!is.na(channel_types[type, "high"])) {
    return(writeBin(stored_integers(values, type), raw(), channel_types[type, "size"]))
  }
  limit <- if (type == "half") 65520 else 2^128 - 2^103 # from here on, a number rounds to infinity
  if (any(is.finite(values) & abs(values) >= limit)) refuse("a pixel is beyond the range of %s, %.3g", type, limit)
  if (type == "half") writeBin(as.integer(half_bits(values)), raw(), 2) else writeBin(as.double(values), raw(), 4)
}

channel_values <- function(bytes, type) {
  channel <- channel_types[type, ]
  count <- length(bytes) / channel$size
  if (type == "float") return(readBin(bytes, "double", count, 4))
  stored <- readBin(bytes, "integer", count, channel$size, signed = channel$size == 4 || isTRUE(channel$low < 0))
  if (type == "half") return(half_values(stored))
  if (type == "uint32") return(replace(stored %% 2^32, is.na(stored), 2^31))
  if (channel$scale > 1) pmax(stored / channel$scale, -1) else stored
}

# Converts sizes or positions from R's order to the library's, which always has three.
library_axes <- function(sizes, missing) {
  if (length(sizes) == 1) c(sizes, missing, missing) else c(sizes, missing)[c(2, 1, 3)]
}

# `size` is the library's.
bytes_of_pixels <- function(pixels, layout, size) {
  if (is.raw(pixels)) {
    if (!layout$type %in% c("unorm8", "uint8")) refuse("raw pixels need the type unorm8 or uint8, not %s", layout$type)
    pixels <- as.integer(pixels) / channel_types[layout$type, "scale"]
  }
  if (layout$channels == 3) pixels <- c(pixels, rep(opaque_alpha(layout$type), prod(size)))
  channel_bytes(c(aperm(array(pixels, c(size[c(2, 1, 3)], layout$stored_channels)), c(4, 2, 1, 3))), layout$type)
}

pixels_of_bytes <- function(bytes, layout, size) {
  pixels <- aperm(array(channel_values(bytes, layout$type), c(layout$stored_channels, size)), c(3, 2, 4, 1))
  c(pixels[, , , seq_len(layout$channels)])
}
