# The tests run on the default device, which GPUSHIM_DEVICE chooses.
values <- function(x) {
  if (!inherits(x, "gpu_array")) return(x)
  if (is.null(dim(x))) structure(as.vector(x), names = names(x)) else as.matrix(x)
}

# The expression must give the same, or fail alike, with those of `data` that are named in `moved` on the device.
expect_as_in_r <- function(expression, data, moved = names(data), real = "double") {
  there <- data
  for (name in moved) {
    make <- if (is.matrix(data[[name]])) gpushim::gpu_matrix else gpushim::gpu_vector
    there[[name]] <- make(data[[name]], type = if (is.double(data[[name]])) real else typeof(data[[name]]))
  }
  outcome <- function(data) {
    result <- tryCatch(suppressWarnings(values(eval(expression, data))), error = identity)
    if (is.double(result)) result[is.na(result)] <- NA
    result
  }
  found <- outcome(there)
  expected <- outcome(data)
  agree <- if (inherits(expected, "error")) inherits(found, "error") else typeof(found) == typeof(expected) &&
    isTRUE(all.equal(expected, found, tolerance = if (real == "float") 1e-4 else 1e-10))
  shown <- function(x) if (inherits(x, "error")) conditionMessage(x) else deparse1(x, control = "all")
  testthat::expect(agree, if (agree) "" else paste(
    deparse1(expression), "gave", shown(found), "and not", shown(expected), "for", deparse1(data), "with",
    toString(moved), "moved as", real
  ))
}

load_kernels <- function(...) {
  tryCatch(
    gpushim::gpu_load_file(testthat::test_path("kernels.cl"), gpushim::gpu_device(), ...),
    gpushim_unsupported = function(error) testthat::skip(conditionMessage(error))
  )
}
