# Raises the package's errors, and checks simple arguments.

raise <- function(message, status = "invalid_argument", driver_code = 0L) {
  stop(errorCondition(
    message, status = status, driver_code = driver_code, class = c(paste0("gpushim_", status), "gpushim_error")
  ))
}

refuse <- function(format, ...) raise(sprintf(format, ...))

describe <- function(x) sprintf("%s of length %.0f", class(x)[1], length(x))

# The native code calls these three.
refuse_object <- function(x) refuse("expected a gpushim object, not a %s", describe(x))

refuse_name <- function(name) refuse("a kernel's arguments are positional, and a launch has no option `%s`", name)

# The argument is wrapped in `holder`, so that R does not evaluate it if it is a symbol or a call.
refuse_argument <- function(holder, position) {
  x <- holder[[1]]
  if (is.null(x)) {
    refuse("the kernel's argument %d is NULL: check its spelling, or give gpu_null() for a null pointer", position)
  }
  if (inherits(x, "gpu_array")) {
    refuse("the kernel's argument %d was computed by R, and is on no device: give it to gpu_vector() again", position)
  }
  if (length(dim(x)) > 2) {
    refuse("the kernel's argument %d is an array: give it to gpu_image() or gpu_vector()", position)
  }
  refuse(
    "the kernel's argument %d is %s: give one number, or put a vector on the device with gpu_vector()",
    position, if (is.atomic(x) && identical(unname(is.na(x)), TRUE)) "NA" else paste("a", describe(x))
  )
}

one_string <- function(x, name) {
  if (!is.character(x) || length(x) != 1 || is.na(x)) refuse("`%s` must be one string, not a %s", name, describe(x))
  x
}

one_of <- function(x, choices, name) {
  if (!one_string(x, name) %in% choices) refuse("`%s` is \"%s\", and must be one of %s", name, x, toString(choices))
  x
}

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x
