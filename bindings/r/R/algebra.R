# Products, solvers, and sums along rows and columns.

axis_labels <- function(x, axis) (if (length(x@labels) == 2) x@labels else list(NULL, NULL))[axis]

# Both operands on one device, in one real type.
real_pair <- function(x, y) {
  device <- common_device(x, y)
  if (!is_numbers(x) || !is_numbers(y)) refuse("this takes numbers or logicals")
  type <- real_type(x, y)
  lapply(list(x, y), as_operand, type, device, keep_number = FALSE)
}

t.gpu_array <- function(x) {
  if (length(x@shape) == 1) return(reshaped(gpu_copy(x), c(1, x@shape), list(NULL, names(x))))
  out <- new_array(x@device, x@type, rev(x@shape), rev(x@labels))
  .External(C_array_transpose, NULL, out, x)
  out
}

# `inner` has the axis of each operand that is summed over. A vector is a row or a column, whichever fits, and R's own
# function settles the doubtful cases.
product <- function(x, y, inner, in_r) {
  pair <- real_pair(x, y)
  as_matrix <- function(z, axis) {
    if (length(z@shape) == 2) z else reshaped(z, if (axis == 1) c(length(z), 1) else c(1, length(z)))
  }
  a <- as_matrix(pair[[1]], inner[1])
  b <- as_matrix(pair[[2]], inner[2])
  is_plain <- a@shape[inner[1]] == b@shape[inner[2]] && (inner[2] == 1 || !is.null(dim(y)))
  if (!is_plain || min(length(a), length(b)) < 2) return(restore(in_r(plain(x), plain(y)), x, y))
  outer <- 3 - inner
  labels <- c(axis_labels(a, outer[1]), axis_labels(b, outer[2]))
  out <- new_array(a@device, a@type, c(a@shape[outer[1]], b@shape[outer[2]]), labels)
  .External(C_array_product, NULL, out, a, b, (inner[1] == 1) + 2 * (inner[2] == 2), NULL, NULL)
  out
}

for (signature in list(c("gpu_array", "gpu_array"), c("gpu_array", "ANY"), c("ANY", "gpu_array"))) {
  setMethod("%*%", signature, function(x, y) product(x, y, c(2, 1), base::`%*%`))
  setMethod("crossprod", signature, function(x, y = NULL, ...) product(x, y %||% x, c(1, 1), base::crossprod))
  setMethod("tcrossprod", signature, function(x, y = NULL, ...) product(x, y %||% x, c(2, 2), base::tcrossprod))
}
rm(signature)

along <- function(x, axis, reduction, drops_missing, dims, in_r) {
  if (!identical(as.double(dims), 1) || length(x) == 0 || (!isFALSE(drops_missing) && anyNA(x))) {
    return(restore(in_r(plain(x), drops_missing, dims), x))
  }
  x <- as_operand(x, real_type(x), x@device)
  out <- new_array(x@device, x@type, x@shape[axis], axis_labels(x, axis))
  .External(C_array_reduce, NULL, reduction_codes[[reduction]], axis, out, x)
  out
}

# nolint start: object_name_linter. The generics name their arguments.
setMethod("rowSums", "gpu_matrix", function(x, na.rm = FALSE, dims = 1, ...) {
  along(x, 1, "sum", na.rm, dims, base::rowSums)
})
setMethod("colSums", "gpu_matrix", function(x, na.rm = FALSE, dims = 1, ...) {
  along(x, 2, "sum", na.rm, dims, base::colSums)
})
setMethod("rowMeans", "gpu_matrix", function(x, na.rm = FALSE, dims = 1, ...) {
  along(x, 1, "mean", na.rm, dims, base::rowMeans)
})
setMethod("colMeans", "gpu_matrix", function(x, na.rm = FALSE, dims = 1, ...) {
  along(x, 2, "mean", na.rm, dims, base::colMeans)
})
# nolint end

# A matrix that the device factors as R would, or NULL. Asking also waits for earlier work, which can be interrupted.
factorable <- function(x, type = real_type(x)) {
  if (length(x@shape) != 2 || x@shape[1] != x@shape[2] || length(x) == 0) return(NULL)
  x <- as_operand(x, type, x@device)
  if (!has_infinity(x)) x
}

solve.gpu_array <- function(a, b, ...) {
  if (missing(b)) {
    square <- if (...length() == 0) factorable(a)
    if (is.null(square)) return(restore(solve(plain(a), ...), a))
    out <- new_array(a@device, square@type, a@shape, rev(unname(a@labels)))
    .External(C_array_inverse, NULL, out, square)
    return(out)
  }
  pair <- real_pair(a, b)
  square <- if (...length() == 0 && length(b) > 0) factorable(pair[[1]])
  if (is.null(square)) return(restore(solve(plain(a), plain(b), ...), a, b))
  right <- pair[[2]]
  labels <- unname(c(axis_labels(a, 2), if (length(right@shape) == 2) axis_labels(right, 2)))
  out <- new_array(a@device, right@type, right@shape, labels)
  .External(C_array_solve, NULL, out, square, right)
  out
}

# R reads and gives the upper triangle, and the library the lower.
chol.gpu_array <- function(x, ...) {
  square <- if (...length() == 0) factorable(x)
  if (is.null(square)) return(restore(chol(plain(x), ...), x))
  lower <- t(square)
  .External(C_array_cholesky, NULL, lower, lower)
  t(lower)
}

determinant.gpu_array <- function(x, logarithm = TRUE, ...) {
  square <- factorable(x)
  if (is.null(square)) return(determinant(plain(x), logarithm, ...))
  found <- .External(C_array_determinant, NULL, square)
  modulus <- structure(if (logarithm) found$log else abs(found$value), logarithm = logarithm)
  structure(list(modulus = modulus, sign = if (found$sign < 0) -1L else 1L), class = "det")
}
