# sweep() and outer(), which repeat a vector along the rows or the columns of a matrix and then call a function.

# As a matrix of that shape, in which it lies along the margin.
spread <- function(x, margin, shape, ...) {
  type <- if (is_gpu(x)) gpu_type(x) else type_for_mode(typeof(x), ...)
  column <- reshaped(tensor_of(x, type, common_device(...)), length(x))
  copied(stretched(if (margin == 1) column else transposed(column), shape))
}

is_plain_vector <- function(x) is_numbers(x) && is.null(dim(x)) && length(x) > 0

# nolint start: object_name_linter. The generics name their arguments.
setMethod("sweep", "gpu_array", function(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...) {
  FUN <- match.fun(FUN)
  is_usual <- has_numbers_on_device(x) && is.matrix(x) && is.numeric(MARGIN) && isTRUE(MARGIN %in% 1:2) &&
    is_numbers(STATS) && (is.null(dim(STATS)) || !check.margin) && length(STATS) == dim(x)[MARGIN]
  if (!is_usual) return(restore(base::sweep(plain(x), MARGIN, plain(STATS), FUN, check.margin, ...), x))
  FUN(x, matrix_of(spread(STATS, MARGIN, dim(x), x, STATS)), ...)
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
