# sweep(), outer() and apply(), which call a function along the rows or the columns of a matrix.

# As a matrix of that shape, in which it lies along the margin.
spread <- function(x, margin, shape, ...) {
  type <- if (is_gpu(x)) gpu_type(x) else type_for_mode(typeof(x), ...)
  column <- reshaped(tensor_of(x, type, common_device(...)), length(x))
  copied(stretched(if (margin == 1) column else transposed(column), shape))
}

is_plain_vector <- function(x) is_operand(x) && is.null(dim(x))

has_margin <- function(x, margin) {
  has_numbers_on_device(x) && is.matrix(x) && is.numeric(margin) && isTRUE(margin %in% 1:2)
}

# For a matrix of finite reals. NULL for a function that the device does not have.
applied <- function(x, margin, f) {
  is <- function(...) any(vapply(list(...), identical, NA, f))
  if (is(base::which.min, base::which.max)) {
    positions <- reduce(if (is(base::which.min)) "min_position" else "max_position", x, margin)
    return(compute("add", positions, 1L, into = "integer"))
  }
  if (is(sd, stats::sd)) return(compute("sqrt", reduce("sample_variance", x, margin)))
  known <- c(sum = is(sum), mean = is(mean), min = is(min), max = is(max), sample_variance = is(var, stats::var))
  if (any(known)) reduce(names(which(known)), x, margin)
}

# nolint start: object_name_linter. The generics name their arguments.
setMethod("sweep", "gpu_array", function(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...) {
  FUN <- match.fun(FUN)
  is_usual <- has_margin(x, MARGIN) && is_numbers(STATS) && (is.null(dim(STATS)) || !check.margin) &&
    length(STATS) == dim(x)[MARGIN]
  if (!is_usual) return(restore(base::sweep(plain(x), MARGIN, plain(STATS), FUN, check.margin, ...), x))
  FUN(x, matrix_of(spread(STATS, MARGIN, dim(x), x, STATS)), ...)
})

setMethod("apply", "gpu_array", function(X, MARGIN, FUN, ..., simplify = TRUE) {
  FUN <- match.fun(FUN)
  is_usual <- has_margin(X, MARGIN) && is.double(X) && dim(X)[3 - MARGIN] > 1 && ...length() == 0 && isTRUE(simplify)
  result <- if (is_usual) applied(tensor_of(X), MARGIN, FUN)
  if (!is.null(result) && all_finite(tensor_of(X))) return(value_of(result, list(names = dimnames(X)[[MARGIN]])))
  base::apply(plain(X), MARGIN, FUN, ..., simplify = simplify)
})

set_for_either_side("outer", function(X, Y, FUN = "*", ...) {
  if (!is_plain_vector(X) || !is_plain_vector(Y) || !(is_gpu(X) || is_gpu(Y))) {
    return(restore(base::outer(plain(X), plain(Y), FUN, ...), X, Y))
  }
  shape <- c(length(X), length(Y))
  labels <- list(names(X), names(Y))
  if (identical(FUN, "*") && ...length() == 0) {
    pair <- lapply(list(X, Y), tensor_of, real_type(X, Y), common_device(X, Y))
    return(matrix_of(compute("multiply", pair[[1]], transposed(pair[[2]])), labels))
  }
  result <- match.fun(FUN)(value_of(spread(X, 1, shape, X, Y)), value_of(spread(Y, 2, shape, X, Y)), ...)
  changed_attributes(result, function(model) {
    dim(model) <- shape
    `dimnames<-`(model, if (!is.null(unlist(labels))) labels)
  })
})
# nolint end
