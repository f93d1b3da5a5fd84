# Only the block that holds the chosen elements is copied. Subscripts that no block serves go to R with the whole.

# The subscripts of a method's call, each a list of its value, which is empty if it was left out.
subscripts_of <- function(count, i, j) {
  list(if (missing(i)) list() else list(plain(i)), if (missing(j)) list() else list(plain(j)))[seq_len(min(count, 2))]
}

# Calls `[` or `[<-` with such subscripts, in a way that keeps the values out of error messages.
subscripted <- function(operator, x, subscripts, ...) {
  i <- lapply(subscripts, function(subscript) if (length(subscript) == 1) subscript[[1]])
  words <- lapply(seq_along(i), function(at) if (length(subscripts[[at]]) == 1) bquote(i[[.(at)]]) else alist(, )[[1]])
  eval(as.call(c(as.name(operator), quote(x), words, quote(...))))
}

positions_on_axis <- function(subscript, size, labels) {
  all <- seq_len(size)
  if (length(subscript) == 0) return(all)
  index <- subscript[[1]]
  if (is.character(index)) return(match(index, labels, incomparables = c("", NA)))
  if (is.array(index) || (is.logical(index) && length(index) > size) || !is.atomic(index)) return(NA)
  if (is.numeric(index) && isTRUE(any(index < -size))) NA else all[index]
}

# The block, with its values and the subscripts within it; or NULL.
block_at <- function(x, subscripts) {
  if (length(subscripts) == 1 && length(subscripts[[1]]) == 1 && length(x@shape) == 2) x <- reshaped(x, length(x))
  if (length(subscripts) != length(x@shape)) return(NULL)
  labels <- if (length(x@labels) > 0) x@labels else vector("list", length(x@shape))
  positions <- Map(positions_on_axis, subscripts, x@shape, labels)
  if (anyNA(positions, recursive = TRUE)) return(NULL)
  first <- vapply(positions, function(at) if (length(at) > 0) min(at) - 1 else 0, 0)
  count <- vapply(positions, function(at) max(at, 0), 0) - first
  values <- read_block(x, c(first, 0), c(count, 1))
  labels[] <- Map(function(names, first, count) names[first + seq_len(count)], labels, first, count)
  if (length(count) == 2) dim(values) <- count
  if (length(x@labels) > 0 && length(count) == 2) dimnames(values) <- labels
  if (length(count) == 1) names(values) <- labels[[1]]
  within <- Map(function(at, first) list(at - first), positions, first)
  list(shape = x@shape, first = c(first, 0), count = c(count, 1), values = values, subscripts = within)
}

`[.gpu_array` <- function(x, i, j, ..., drop = TRUE) {
  if (...length() > 0) refuse("an array on a device has at most 2 dimensions")
  subscripts <- subscripts_of(nargs() - 1 - !missing(drop), i, j)
  block <- block_at(x, subscripts) %||% list(values = plain(x), subscripts = subscripts)
  subscripted("[", block$values, block$subscripts, drop = drop)
}

`[<-.gpu_array` <- function(x, i, j, ..., value) {
  if (...length() > 0) refuse("an array on a device has at most 2 dimensions")
  subscripts <- subscripts_of(nargs() - 2, i, j)
  value <- plain(value)
  mode <- storage_modes[[x@type]]
  block <- if (typeof(c(vector(mode), value[0])) == mode) block_at(x, subscripts)
  if (is.null(block)) return(restore(subscripted("[<-", plain(x), subscripts, value = value), x))
  changed <- subscripted("[<-", block$values, block$subscripts, value = value)
  out <- gpu_copy(x)
  .External(C_write_block, reshaped(out, block$shape), block$first, block$count, changed)
  out
}

one_element <- function(values) if (length(values) == 1) values[[1]] else refuse("[[ takes one element")

`[[.gpu_array` <- function(x, ...) {
  is_inside <- ...length() > 1 || !anyNA(positions_on_axis(list(...), length(x), names(x)))
  if (is_inside) one_element(x[...]) else refuse("subscript out of bounds")
}

`[[<-.gpu_array` <- function(x, ..., value) {
  one_element(x[...])
  x[...] <- one_element(value)
  x
}
