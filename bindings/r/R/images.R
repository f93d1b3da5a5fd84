# Images, samplers and rectangular copies.

image_axes <- c("1d" = 1, "1d_buffer" = 1, "1d_array" = 2, "2d" = 2, "2d_array" = 3, "3d" = 3)

# The first with a given count of channels is the default. No device stores three, so those get an opaque alpha.
order_channels <- c(
  r = 1, rg = 2, rgb = 3, rgba = 4, a = 1, ra = 2, bgr = 3, bgra = 4, argb = 4, intensity = 1, luminance = 1
)

access_numbers <- function() {
  flags <- c(read_only = header_constant("READ"), write_only = header_constant("WRITE"))
  c(flags, read_write = sum(flags))
}

kind_numbers <- function() vapply(names(image_axes), function(kind) header_constant(paste0("IMAGE_", kind)), 0)

plain_pixels <- function(pixels) {
  pixels <- if (inherits(pixels, "gpu_image")) as.array(pixels) else to_host(pixels)
  if (is.object(pixels) || !typeof(pixels) %in% storage_modes) {
    refuse("pixels must be a plain array of numbers or raw bytes, not a %s", describe(pixels))
  }
  pixels
}

new_layout <- function(shape, type, kind, order) {
  if (!is.numeric(shape) || anyNA(shape) || any(shape < 1 | shape %% 1 != 0)) {
    refuse("an image's sizes must be whole numbers of at least 1, not %s", toString(shape))
  }
  kind <- one_of(kind %||% c("1d", "2d", "2d", "3d")[min(max(length(shape), 1), 4)], names(image_axes), "kind")
  count <- image_axes[[kind]]
  channels <- if (length(shape) == count + 1) shape[[count + 1]] else as.double(length(shape) == count)
  if (!channels %in% 1:4) {
    refuse(
      "an image of the kind %s has %d axes, and may have one more of 1 to 4 channels, but the dimensions are %s",
      kind, count, toString(shape)
    )
  }
  order <- one_of(order %||% names(order_channels)[match(channels, order_channels)], names(order_channels), "order")
  if (order_channels[[order]] != channels) {
    refuse("the order %s has %d channels, and the pixels have %d", order, order_channels[[order]], channels)
  }
  list(
    kind = kind, type = one_of(type, rownames(channel_types), "type"), order = order, axes = shape[seq_len(count)],
    channel_axis = shape[-seq_len(count)], channels = channels, stored_channels = channels + (channels == 3)
  )
}

layout_of <- function(image) {
  if (!inherits(image, "gpu_image")) refuse("expected an image from gpu_image(), not a %s", describe(image))
  attr(image, "layout")
}

pixel_size <- function(layout) layout$stored_channels * channel_types[layout$type, "size"]

gpu_image <- function(pixels = 0, type = NULL, kind = NULL, order = NULL, access = "read_write", device = NULL,
                      dim = NULL) {
  device <- gpu_device(device %||% if (is_gpu(pixels) || inherits(pixels, "gpu_image")) pixels)
  like <- if (inherits(pixels, "gpu_image")) layout_of(pixels)
  pixels <- plain_pixels(pixels)
  type <- type %||% like$type %||% switch(typeof(pixels), raw = "unorm8", integer = "integer", "float")
  shape <- dim %||% base::dim(pixels) %||% length(pixels)
  layout <- new_layout(shape, type, kind %||% like$kind, order %||% like$order)
  if (!is.null(dim) && (length(pixels) != 1 || is.raw(pixels))) refuse("with `dim`, `pixels` must be one number")
  size <- library_axes(layout$axes, 1)
  image <- .External(
    C_image_create, device, kind_numbers()[[layout$kind]],
    header_constant(paste0("ORDER_", layout$order, if (layout$channels == 3) "a")),
    header_constant(paste0("CHANNEL_", channel_types[type, "constant"])), size,
    access_numbers()[[one_of(access, names(access_numbers()), "access")]],
    if (layout$kind == "1d_buffer") .External(C_buffer_create, device, prod(size) * pixel_size(layout), 0)
  )
  attr(image, "layout") <- layout
  if (is.null(dim)) gpu_image_write(image, pixels) else gpu_image_fill(image, pixels)
  image
}

gpu_sampler <- function(normalized = FALSE, addressing = "clamp_to_edge", filter = "nearest", device = NULL) {
  if (!isTRUE(normalized) && !isFALSE(normalized)) refuse("`normalized` must be TRUE or FALSE")
  modes <- c("clamp_to_edge", "clamp", "repeat", "mirrored_repeat", "none")
  .External(
    C_sampler_create, gpu_device(device), as.integer(normalized),
    header_constant(paste0("ADDRESSING_", one_of(addressing, modes, "addressing"))),
    header_constant(paste0("FILTER_", one_of(filter, c("nearest", "linear"), "filter")))
  )
}

dim.gpu_image <- function(x) as.integer(c(layout_of(x)$axes, layout_of(x)$channel_axis))

gpu_image_size <- function(image) library_axes(layout_of(image)$axes, 1)[seq_along(layout_of(image)$axes)]

# A block within `axes`, in R's order. `first` counts from 0. Without a size, it reaches to the end of each axis.
checked_block <- function(axes, at, size) {
  are_whole <- function(x) is.numeric(x) && length(x) == length(axes) && !anyNA(x) && all(x >= 1 & x %% 1 == 0)
  if (length(at) == 1) at <- rep(at, length(axes))
  if (!are_whole(at) || (!is.null(size) && !are_whole(size))) {
    refuse("a region's start and size must each be %d whole numbers of at least 1", length(axes))
  }
  size <- size %||% pmax(axes - at + 1, 1)
  if (any(at + size - 1 > axes)) {
    refuse("a region of (%s) at (%s) does not fit in (%s)", toString(size), toString(at), toString(axes))
  }
  list(first = at - 1, size = size)
}

# One end of a copy, for copy_end_of() in src/images.cpp, and the region's size in the library's order.
copy_end <- function(place, origin = c(0, 0, 0), row_pitch = 0, size = NULL) {
  list(place = place, origin = origin, row_pitch = row_pitch, size = size)
}

image_end <- function(image, at, size) {
  block <- checked_block(layout_of(image)$axes, at, size)
  copy_end(image, library_axes(block$first, 0), size = library_axes(block$size, 1))
}

gpu_image_write <- function(image, pixels, at = 1, queue = NULL) {
  layout <- layout_of(image)
  pixels <- plain_pixels(pixels)
  shape <- dim(pixels) %||% length(pixels)
  is_like <- length(shape) == length(dim(image)) && all(shape[-seq_along(layout$axes)] == layout$channel_axis)
  if (!is_like) refuse("pixels of (%s) do not fit an image of (%s)", toString(shape), toString(dim(image)))
  end <- image_end(image, at, shape[seq_along(layout$axes)])
  bytes <- bytes_of_pixels(pixels, layout, end$size)
  gpu_wait(queue %||% image)
  .External(C_copy_region, queue, end, copy_end(bytes), end$size)
  invisible(image)
}

gpu_image_read <- function(image, at = 1, size = NULL, queue = NULL) {
  layout <- layout_of(image)
  end <- image_end(image, at, size)
  bytes <- raw(prod(end$size) * pixel_size(layout))
  gpu_wait(queue %||% image)
  .External(C_copy_region, queue, copy_end(bytes), end, end$size) # which fills `bytes` in place
  array(pixels_of_bytes(bytes, layout, end$size), c(checked_block(layout$axes, at, size)$size, layout$channel_axis))
}

as.array.gpu_image <- function(x, ...) gpu_image_read(x)

as.matrix.gpu_image <- function(x, ...) as.matrix(gpu_image_read(x))

rgba_of <- function(color, layout) {
  channels <- switch(layout$order, intensity = , luminance = "r", bgr = "rgb", layout$order)
  channels <- strsplit(channels, "")[[1]]
  if (!is.numeric(color) || anyNA(color) || !length(color) %in% c(1, 4, length(channels))) {
    refuse("`color` must be one number, 4 numbers or one for each channel, and not NA")
  }
  if (length(color) == 4) return(as.double(color))
  unname(replace(c(r = 0, g = 0, b = 0, a = opaque_alpha(layout$type)), channels, color))
}

gpu_image_fill <- function(image, color, at = 1, size = NULL, queue = NULL) {
  end <- image_end(image, at, size)
  .External(C_image_fill, queue, image, end$origin, end$size, rgba_of(color, layout_of(image)))
  invisible(image)
}

# A vector that holds a region's pixels as a kernel would index them.
packed_end <- function(x, at, layout, size) {
  holds <- switch(gpu_type(x), raw = layout$type, integer = c("integer", "uint32"), gpu_type(x))
  if (!layout$type %in% holds || is.matrix(x)) {
    refuse("an image of %s is copied to or from a gpu_vector of the same type, or of raw bytes", layout$type)
  }
  bytes <- element_sizes[[gpu_type(x)]]
  copy_end(x, c(checked_block(length(x), at, prod(size) * pixel_size(layout) / bytes)$first * bytes, 0, 0))
}

# A column of a matrix is a row of the copy.
matrix_end <- function(x, at, size) {
  bytes <- element_sizes[[gpu_type(x)]]
  block <- checked_block(dim(x) %||% length(x), at, size)
  in_bytes <- function(sizes, missing) c(sizes[1] * bytes, sizes[-1], missing, missing)[1:3]
  copy_end(x, in_bytes(block$first, 0), NROW(x) * bytes, in_bytes(block$size, 1))
}

# The two ends and the size. Without a size, the region reaches to the end of the source, or else of the image.
region_copy <- function(to, from, size, to_at, from_at) {
  if (inherits(from, "gpu_image")) {
    size <- checked_block(layout_of(from)$axes, from_at, size)$size
    source <- image_end(from, from_at, size)
    is_image <- inherits(to, "gpu_image")
    target <- if (is_image) image_end(to, to_at, size) else packed_end(to, to_at, layout_of(from), source$size)
  } else if (inherits(to, "gpu_image")) {
    target <- image_end(to, to_at, size)
    source <- packed_end(from, from_at, layout_of(to), target$size)
  } else {
    if (gpu_type(to) != gpu_type(from)) refuse("`to` and `from` differ in type")
    size <- checked_block(dim(from) %||% length(from), from_at, size)$size
    target <- matrix_end(to, to_at, size)
    source <- matrix_end(from, from_at, size)
  }
  list(to = target, from = source, size = target$size %||% source$size)
}

gpu_copy_region <- function(to, from, size = NULL, to_at = 1, from_at = 1, queue = NULL) {
  copy <- region_copy(to, from, size, to_at, from_at)
  .External(C_copy_region, queue, copy$to, copy$from, copy$size)
  invisible(to)
}
