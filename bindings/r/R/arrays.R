# Makes a gpu_vector or a gpu_matrix, and goes between it, its tensor and R's ordinary value.

storage_modes <- c(float = "double", double = "double", integer = "integer", logical = "logical", raw = "raw")

# A function that copies attributes, such as dnorm(), puts the class on elements that R computed. Such a value is not on
# a device, and counts as an ordinary one.
is_gpu <- function(x) isS4(x) && !is.null(.External(C_vector_type, x))

has_gpu_class <- function(x) isS4(x) && inherits(x, "gpu_array")

is_ordinary <- function(x) !is.object(x) || has_gpu_class(x)

is_numbers <- function(x) typeof(x) %in% c("double", "integer", "logical") && is_ordinary(x)

is_vector_or_matrix <- function(x) length(dim(x)) %in% c(0, 2)

# Whether it is a vector or a matrix of numbers that is not empty, wherever it lies.
is_operand <- function(x) is_numbers(x) && is_vector_or_matrix(x) && length(x) > 0

gpu_type <- function(x) {
  if (!is_gpu(x)) refuse("a %s is not on a device: give it to gpu_vector() or gpu_matrix()", described(x))
  .External(C_vector_type, x)
}

checked_type <- function(type) one_of(type, names(storage_modes), "type")

bytes_of <- function(x) length(x) * element_sizes[[gpu_type(x)]]

shape_of <- function(x) as.double(if (length(dim(x)) == 2) dim(x) else c(length(x), 1))

# All but the class. `dim` comes first, as it must be set.
attributes_of <- function(x) {
  all <- attributes(x)
  all[c(intersect("dim", names(all)), setdiff(names(all), c("dim", "class")))]
}

# R's own value of a gpu_array, and anything else as it is.
plain <- function(x) {
  if (!has_gpu_class(x)) return(x)
  if (!is_gpu(x)) return(asS4(unclass(x), FALSE, FALSE))
  values <- .External(C_vector_values, x)
  attributes(values) <- attributes_of(x)
  values
}

# It takes over the tensor, which must have no gaps and which nothing else may hold.
value_of <- function(x, attributes = list()) {
  class <- structure(if (is.null(attributes[["dim"]])) "gpu_vector" else "gpu_matrix", package = "gpushim")
  .External(C_vector_new, x$buffer, x$type, prod(x$shape), attributes, class)
}

matrix_of <- function(x, labels = NULL) {
  value_of(x, list(dim = as.integer(x$shape), dimnames = if (!is.null(unlist(labels))) labels))
}

# For a value that work may change without naming it. `owner` gives it a device, if it has none yet.
watched <- function(x, owner) .External(C_vector_watch, x, owner)

# That of the operands. A value from readRDS() has none until it is used.
common_device <- function(...) {
  buffers <- lapply(Filter(is_gpu, list(...)), function(x) .External(C_vector_buffer, x))
  devices <- lapply(Filter(Negate(is.null), buffers), function(buffer) .External(C_device_of, buffer))
  for (other in devices[-1]) {
    if (identical(other, devices[[1]])) next
    refuse("the operands are on %s and %s: move one with gpu_copy()", devices[[1]]$id, other$id)
  }
  if (length(devices) > 0) devices[[1]] else gpu_device()
}

default_real <- function(device) {
  if (.External(C_property_get, device, "default_real") == "f64") return("double")
  if (is.null(session$told_of_float)) {
    session$told_of_float <- TRUE
    message("gpushim: numbers on ", device$id, " are float, with 7 digits; give `type` to choose")
  }
  "float"
}

real_type <- function(...) {
  types <- vapply(Filter(is_gpu, list(...)), gpu_type, "")
  if ("double" %in% types) "double" else if ("float" %in% types) "float" else default_real(common_device(...))
}

# The type that holds values of R's `mode` that come of these operands.
type_for_mode <- function(mode, ...) if (mode == "double") real_type(...) else mode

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

upload <- function(values, device, type) {
  .External(C_write_tensor, new_tensor(device, type, shape_of(values)), stored(values, type))
}

# Any operand as a tensor of its own shape, and of a type that is no narrower than its own. It may share its memory.
tensor_of <- function(x, type = gpu_type(x), device = NULL) {
  if (!is_gpu(x)) return(upload(plain(x), device, type))
  shape <- shape_of(x)
  own <- reshaped(.External(C_vector_tensor, x, device), shape[1], shape[2])
  if (own$type == "logical" && .External(C_vector_was_written, x)) own <- logical_of(nonzero(own), missing_in(own))
  widened(own, type)
}

# The same, but one number stays a number.
operand_of <- function(x, type, device) {
  is_number <- length(x) == 1 && !is_gpu(x) && type != "raw" && !is.na(x)
  if (is_number) as.vector(plain(x), storage_modes[[type]]) else tensor_of(x, type, device)
}

# Puts what R has computed from some operands on their device, if it can be there.
restore <- function(values, ...) {
  can_be_there <- typeof(values) %in% storage_modes && !is.object(values) && is_vector_or_matrix(values)
  if (!can_be_there || is.null(Find(is_gpu, list(...)))) return(values)
  value_of(upload(values, common_device(...), type_for_mode(typeof(values), ...)), attributes_of(values))
}

type_for <- function(data, type, device) {
  if (is.null(type) && is_gpu(data)) return(gpu_type(data))
  if (is.null(type) && !is.numeric(data) && typeof(data) %in% storage_modes) return(typeof(data))
  if (is.null(type)) default_real(device) else checked_type(type)
}

element_bytes <- function(value, type) {
  if (length(value) != 1) refuse("`value` must be one number")
  read_tensor(tensor_in(upload(plain(value), gpu_device("host"), type)$buffer, "raw", c(element_sizes[[type]], 1)))
}

filled <- function(value, shape, type, device) {
  if (!is.numeric(shape) || anyNA(shape) || any(shape < 0 | shape %% 1 != 0)) refuse("a size must be a whole number")
  x <- new_tensor(device, type, shape)
  pattern <- element_bytes(value, type)
  .External(C_buffer_fill, NULL, x$buffer, 0, prod(shape) * length(pattern), pattern, length(pattern))
  x
}

gpu_vector <- function(data = 0, type = NULL, device = NULL, length = NULL) {
  device <- gpu_device(device %||% if (is_gpu(data)) data)
  type <- type_for(data, type, device)
  data <- plain(data)
  if (!is.null(length) && base::length(data) == 1) return(value_of(filled(data, c(length[1], 1), type, device)))
  data <- structure(c(stored(data, type)), names = names(data))
  if (!is.null(length)) data <- rep_len(data, length)
  value_of(upload(data, device, type), attributes_of(data))
}

gpu_matrix <- function(data = 0, nrow = NULL, ncol = NULL, type = NULL, device = NULL) {
  device <- gpu_device(device %||% if (is_gpu(data)) data)
  if (is.data.frame(data)) data <- as.matrix(data)
  type <- type_for(data, type, device)
  data <- plain(data)
  sizes <- c(list(nrow = nrow)[!is.null(nrow)], list(ncol = ncol)[!is.null(ncol)])
  if (length(sizes) == 2 && length(data) == 1) return(matrix_of(filled(data, c(nrow[1], ncol[1]), type, device)))
  stored(data, type)
  data <- if (length(sizes) == 0) as.matrix(data) else do.call(matrix, c(list(data), sizes))
  value_of(upload(data, device, type), attributes_of(data))
}

# A tensor of its own with the same values. Copying bytes needs no kernel.
cloned <- function(x, device = common_device(x)) {
  from <- tensor_of(x, device = device)
  out <- new_tensor(device, from$type, from$shape)
  .External(C_buffer_copy, NULL, out$buffer, 0, from$buffer, 0, bytes_of(x))
  out
}

gpu_copy <- function(x, type = gpu_type(x), device = NULL) {
  is_same_type <- checked_type(type) == gpu_type(x)
  device <- if (is.null(device)) common_device(x) else gpu_device(device)
  value_of(if (is_same_type) cloned(x, device) else upload(plain(x), device, type), attributes_of(x))
}
