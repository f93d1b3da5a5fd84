# These are S4 classes since %*% dispatches on no others before R 4.3. `labels` is dimnames, or a list of the names.
setClass("gpu_array", slots = c(buffer = "ANY", device = "ANY", type = "character", shape = "numeric", labels = "list"),
         contains = "VIRTUAL")
setClass("gpu_vector", contains = "gpu_array")
setClass("gpu_matrix", contains = "gpu_array")

# "wide" is a 64-bit integer, for use within one operation.
element_sizes <- c(float = 4, double = 8, integer = 4, logical = 4, raw = 1, wide = 8)
storage_modes <- c(float = "double", double = "double", integer = "integer", logical = "logical", raw = "raw")

is_gpu <- function(x) isS4(x) && inherits(x, "gpu_array")

is_real <- function(x) if (is_gpu(x)) x@type == "float" || x@type == "double" else is.double(x)

checked_type <- function(type) one_of(type, names(storage_modes), "type")

bytes_of <- function(x) prod(x@shape) * element_sizes[[x@type]]

default_real <- function(device) {
  if (.External(C_property_get, device, "default_real") == "f64") return("double")
  if (is.null(session$told_of_float)) {
    session$told_of_float <- TRUE
    message("gpushim: numbers on ", device$id, " are float, with 7 digits; give `type` to choose")
  }
  "float"
}

# Its contents are undefined.
new_array <- function(device, type, shape, labels = list(), buffer = NULL) {
  if (type == "double" && !.External(C_property_get, device, "fp64")) {
    raise(sprintf("%s has no double: use type = \"float\", or gpu_device(\"fp64\")", device$id), "unsupported")
  }
  if (type == "raw" && length(shape) == 2) refuse("a gpu_matrix cannot be raw")
  x <- if (length(shape) == 2) session$matrix else session$vector
  attr(x, "buffer") <- buffer %||% .External(C_buffer_create, device, prod(shape) * element_sizes[[type]], 0)
  attr(x, "device") <- device
  attr(x, "type") <- type
  attr(x, "shape") <- as.double(shape)
  attr(x, "labels") <- if (all(vapply(labels, is.null, NA))) list() else labels
  x
}

array_like <- function(x, type = x@type) new_array(x@device, type, x@shape, x@labels)

# The same memory in another shape. It must not reach the user, whose kernels would change both.
reshaped <- function(x, shape, labels = list()) new_array(x@device, x@type, shape, labels, x@buffer)

labels_of <- function(x) if (is_gpu(x)) x@labels else if (is.matrix(x)) dimnames(x) %||% list() else list(names(x))

shape_of <- function(x) if (is_gpu(x)) x@shape else as.double(if (is.matrix(x)) dim(x) else length(x))

# R's values as the type stores them, unless that would change them.
stored <- function(values, type) {
  mode <- storage_modes[[type]]
  if (is.object(values) || !typeof(values) %in% storage_modes) {
    refuse("a device takes plain numbers, logicals or raw bytes, and not a %s", described(values))
  }
  if (typeof(values) == mode) return(values)
  converted <- suppressWarnings(as.vector(values, mode))
  if (mode != "double" && !identical(as.double(converted), as.double(values))) refuse("not every value fits %s", type)
  converted
}

element_bytes <- function(value, type) {
  if (length(value) != 1) refuse("`value` must be one number")
  one <- upload(value, gpu_device("host"), type)
  read_block(new_array(one@device, "raw", bytes_of(one), buffer = one@buffer))
}

read_block <- function(x, first = c(0, 0), count = c(x@shape, 1)) .External(C_read_block, x, first, count)

upload <- function(values, device, type) {
  x <- new_array(device, type, shape_of(values), labels_of(values))
  .External(C_write_block, x, c(0, 0), c(x@shape, 1), stored(values, type))
  x
}

# R's own value of an array, and anything else as it is.
plain <- function(x) {
  if (!is_gpu(x)) return(x)
  values <- read_block(x)
  attributes(values) <- list(dim = dim(x), dimnames = dimnames(x), names = names(x))
  values
}

real_type <- function(...) {
  arrays <- Filter(is_gpu, list(...))
  types <- vapply(arrays, gpu_type, "")
  if ("double" %in% types) "double" else if ("float" %in% types) "float" else default_real(arrays[[1]]@device)
}

# Puts what R has computed from some operands back on their device.
restore <- function(values, ...) {
  if (length(dim(values)) > 2 || !typeof(values) %in% storage_modes || is.object(values)) return(values)
  upload(values, Find(is_gpu, list(...))@device, if (is.double(values)) real_type(...) else typeof(values))
}

type_for <- function(data, type, device) {
  if (is.null(type) && is_gpu(data)) return(data@type)
  if (is.null(type) && !is.numeric(data) && typeof(data) %in% storage_modes) return(typeof(data))
  if (is.null(type)) default_real(device) else checked_type(type)
}

filled <- function(value, shape, type, device) {
  if (!is.numeric(shape) || anyNA(shape) || any(shape < 0 | shape %% 1 != 0)) refuse("a size must be a whole number")
  x <- new_array(device, type, shape)
  pattern <- element_bytes(value, type)
  .External(C_buffer_fill, NULL, x, 0, bytes_of(x), pattern, length(pattern))
  x
}

gpu_vector <- function(data = 0, type = NULL, device = NULL, length = NULL) {
  device <- gpu_device(device %||% if (is_gpu(data)) data)
  type <- type_for(data, type, device)
  data <- plain(data)
  if (!is.null(length) && base::length(data) == 1) return(filled(data, length[1], type, device))
  data <- c(stored(data, type))
  upload(if (is.null(length)) data else rep_len(data, length), device, type)
}

gpu_matrix <- function(data = 0, nrow = NULL, ncol = NULL, type = NULL, device = NULL) {
  device <- gpu_device(device %||% if (is_gpu(data)) data)
  if (is.data.frame(data)) data <- as.matrix(data)
  type <- type_for(data, type, device)
  data <- plain(data)
  sizes <- c(list(nrow = nrow)[!is.null(nrow)], list(ncol = ncol)[!is.null(ncol)])
  if (length(sizes) == 2 && length(data) == 1) return(filled(data, c(nrow[1], ncol[1]), type, device))
  stored(data, type)
  upload(if (length(sizes) == 0) as.matrix(data) else do.call(matrix, c(list(data), sizes)), device, type)
}

gpu_type <- function(x) if (is_gpu(x)) x@type else refuse("a %s is no gpu_vector or gpu_matrix", described(x))

gpu_copy <- function(x, type = gpu_type(x), device = NULL) {
  device <- gpu_device(device %||% x)
  if (checked_type(type) != gpu_type(x)) return(upload(plain(x), device, type))
  out <- new_array(device, type, x@shape, x@labels)
  .External(C_buffer_copy, NULL, out, 0, x, 0, bytes_of(x))
  out
}
