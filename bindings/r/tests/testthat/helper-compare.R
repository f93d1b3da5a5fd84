# Compares the package's results with base R's. The tests run on the default device, which GPUSHIM_DEVICE chooses.

# Downloads a value, or each value of a list, with its attributes.
values <- function(x) {
  if (is.list(x)) return(`attributes<-`(lapply(x, values), attributes(x)))
  if (!inherits(x, c("gpu_vector", "gpu_matrix"))) return(x)
  all <- attributes(x)
  `attributes<-`(as.vector(x), all[names(all) != "class"])
}

on_device <- function(x, real = "double") {
  make <- if (is.matrix(x)) gpushim::gpu_matrix else gpushim::gpu_vector
  make(x, type = if (is.double(x)) real else typeof(x))
}

# R allows either result when NA and NaN are combined. So the two are told apart only if the data cannot combine them.
are_alike <- function(found, expected, data, tolerance) {
  if (typeof(found) != typeof(expected) || !identical(lengths(list(found)), lengths(list(expected)))) return(FALSE)
  sorted <- function(x) lapply(attributes(x)[order(as.character(names(attributes(x))))], values)
  if (!isTRUE(all.equal(sorted(expected), sorted(found), tolerance = tolerance))) return(FALSE)
  if (is.list(expected)) return(all(unlist(Map(are_alike, found, expected, list(data), tolerance))))
  found <- as.vector(unclass(found))
  expected <- as.vector(unclass(expected))
  if (!is.double(expected)) return(identical(found, expected))
  given <- as.double(unlist(Filter(function(x) is.numeric(x) || is.logical(x), data)))
  has_na <- any(is.na(c(given, found)) & !is.nan(c(given, found)))
  may_mix <- has_na && anyNA(given) && (any(is.nan(c(given, expected))) || any(is.infinite(given)))
  is_near <- found == expected | abs(found - expected) <= tolerance * pmax(1, abs(expected)) & is.finite(expected)
  identical(is.na(found), is.na(expected)) && all(is_near, na.rm = TRUE) &&
    (may_mix || identical(is.nan(found), is.nan(expected)))
}

# Evaluates the expression on `data`, and again with the variables in `moved` on the device. Returns NULL if the results
# agree or both are errors, and otherwise a description of the difference.
difference_from_r <- function(expression, data, moved = names(data), real = "double") {
  device_data <- data
  device_data[moved] <- lapply(data[moved], on_device, real)
  outcome <- function(data) tryCatch(suppressWarnings(values(eval(expression, data))), error = identity)
  found <- outcome(device_data)
  expected <- outcome(data)
  agree <- if (inherits(found, "error")) {
    inherits(expected, "error")
  } else {
    are_alike(found, expected, data, if (real == "float") 1e-4 else 1e-10)
  }
  shown <- function(x) if (inherits(x, "error")) conditionMessage(x) else deparse1(x, control = "all")
  if (!agree) {
    paste(
      deparse1(expression), "gave", shown(found), "and not", shown(expected), "for", deparse1(data), "with",
      toString(moved), "moved as", real
    )
  }
}

expect_as_in_r <- function(...) {
  difference <- difference_from_r(...)
  testthat::expect(is.null(difference), toString(difference))
}

# The size in bytes of the largest download that evaluating the expression causes.
largest_fetch <- function(expression) {
  trace <- gpushim::gpu_trace({
    expression
    gpushim::gpu_wait()
  })
  max(0, trace$bytes[trace$kind == "work" & trace$name == "read"])
}

load_kernels <- function(..., file = "kernels.cl") {
  tryCatch(
    gpushim::gpu_load_file(testthat::test_path(file), gpushim::gpu_device(), ...),
    gpushim_unsupported = function(error) testthat::skip(conditionMessage(error))
  )
}
