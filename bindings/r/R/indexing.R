# Subscripts. The device copies blocks: a subscript is cut into runs, each of which has a constant step. Subscripts that
# would take many runs, or that reach outside the value, go to R with a copy.

most_blocks <- 256

# The subscripts of a method's call, each a list of its value, which is empty if it was left out.
subscripts_of <- function(count, i, j) {
  list(if (missing(i)) list() else list(i), if (missing(j)) list() else list(j))[seq_len(min(count, 2))]
}

# Calls `[` or `[<-` with such subscripts, in a way that keeps the values out of error messages.
subscripted <- function(operator, x, subscripts, ...) {
  i <- lapply(subscripts, function(subscript) if (length(subscript) == 1) plain(subscript[[1]]))
  words <- lapply(seq_along(i), function(at) if (length(subscripts[[at]]) == 1) bquote(i[[.(at)]]) else alist(, )[[1]])
  eval(as.call(c(as.name(operator), quote(x), words, quote(...))))
}

# NA unless they are all inside.
positions_on_axis <- function(subscript, size, labels) {
  all <- seq_len(size)
  if (length(subscript) == 0) return(all)
  index <- plain(subscript[[1]])
  if (is.character(index) && !is.array(index)) return(match(index, labels, incomparables = c("", NA)))
  if (is.array(index) || (is.logical(index) && length(index) > size) || !is.atomic(index)) return(NA)
  if (is.numeric(index) && isTRUE(any(index < -size))) NA else all[index]
}

# A matrix with a row for each run: its first position, from 0, its count, its step, and its place in the result.
runs_of <- function(positions, is_whole_axis) {
  steps <- if (is_whole_axis || length(positions) == 1) 1 else diff(positions)
  if (steps[1] != 0 && all(steps == steps[1])) return(cbind(positions[1] - 1, length(positions), steps[1], 0))
  starts <- c(1, which(steps != 1) + 1)
  cbind(positions[starts] - 1, diff(c(starts, length(positions) + 1)), 1, starts - 1)
}

# What the subscripts choose, or NULL if R must do it. One subscript takes a matrix as a vector.
selection_of <- function(x, subscripts) {
  is_linear <- length(subscripts) == 1
  fits <- if (is_linear) length(subscripts[[1]]) == 1 else length(subscripts) == 2 && is.matrix(x)
  if (!is_gpu(x) || !fits) return(NULL)
  shape <- if (is_linear) c(length(x), 1) else dim(x)
  labels <- if (is_linear) list(names(x), NULL) else dimnames(x) %||% list(NULL, NULL)
  if (is_linear) subscripts <- c(subscripts, list(list()))
  positions <- Map(positions_on_axis, subscripts, shape, labels)
  if (anyNA(positions, recursive = TRUE) || any(lengths(positions) == 0)) return(NULL)
  runs <- Map(runs_of, positions, lengths(subscripts) == 0)
  if (nrow(runs[[1]]) * nrow(runs[[2]]) > most_blocks) return(NULL)
  labels[] <- Map(function(names, at) names[at], labels, positions)
  list(shape = shape, count = lengths(positions), runs = runs, labels = labels, is_linear = is_linear)
}

# Calls `visit` with each block of `whole` that is chosen, and the matching block of `part`.
each_block <- function(selection, whole, part, visit) {
  whole <- reshaped(whole, selection$shape[1], selection$shape[2])
  for (row in seq_len(nrow(selection$runs[[1]]))) for (column in seq_len(nrow(selection$runs[[2]]))) {
    run <- rbind(selection$runs[[1]][row, ], selection$runs[[2]][column, ])
    visit(block_of(whole, run[, 1], run[, 2], run[, 3]), block_of(part, run[, 4], run[, 2]))
  }
}

# R itself drops the axes of size 1, on a stand-in.
chosen_attributes <- function(x, selection, drop) {
  if (selection$is_linear) return(list(names = selection$labels[[1]]))
  model <- seq_len(prod(selection$count))
  attributes(model) <- list(dim = selection$count, dimnames = if (!is.null(dimnames(x))) selection$labels)
  attributes_of(if (drop) base::drop(model) else model)
}

# One element is an ordinary value, and more stay on the device.
# It is an S4 method, since on the way from S4 to S3 R evaluates a subscript that a caller has left out and passed on.
setMethod("[", "gpu_array", function(x, i, j, ..., drop = TRUE) {
  if (...length() > 0) return(plain(x)[i, j, ..., drop = drop])
  subscripts <- subscripts_of(nargs() - 1 - !missing(drop), i, j)
  selection <- if (is_flag(drop)) selection_of(x, subscripts)
  if (is.null(selection)) {
    values <- subscripted("[", plain(x), subscripts, drop = drop)
    return(if (length(values) > 1) restore(values, x) else values)
  }
  whole <- tensor_of(x)
  if (prod(selection$count) == 1) {
    first <- c(selection$runs[[1]][1], selection$runs[[2]][1])
    value <- read_tensor(block_of(reshaped(whole, selection$shape[1]), first, c(1, 1)))
    return(`attributes<-`(value, Filter(Negate(is.null), chosen_attributes(x, selection, drop))))
  }
  out <- new_tensor(common_device(x), whole$type, selection$count)
  each_block(selection, whole, out, function(from, to) compute("copy", from, into = to))
  value_of(out, chosen_attributes(x, selection, drop))
})

# A copy of `x` in a type that holds the value too.
assignable <- function(x, value) {
  type <- if (is.raw(x)) "raw" else type_for_mode(widest_mode(list(x, value)), x)
  if (type == gpu_type(x)) cloned(x) else copied(tensor_of(x, type))
}

# A double that goes into floats is rounded by way of R, which knows their range.
assigned_tensor <- function(value, type, device) {
  tensor_of(if (is_gpu(value) && type == "float" && gpu_type(value) == "double") plain(value) else value, type, device)
}

assigned_by_mask <- function(x, mask, value) {
  device <- common_device(x, mask, value)
  out <- assignable(x, value)
  chosen <- reshaped(without_missing(tensor_of(mask, device = device), 0L), out$shape[1])
  compute("where", chosen, assigned_tensor(value, out$type, device), out, into = out)
}

# NULL unless the value is one element, one for each row that is chosen, or one for each element.
assigned_by_blocks <- function(x, selection, value) {
  if (is.null(selection) || !length(value) %in% c(1, selection$count[1], prod(selection$count))) return(NULL)
  device <- common_device(x, value)
  out <- assignable(x, value)
  given <- reshaped(assigned_tensor(value, out$type, device), min(length(value), selection$count[1]))
  each_block(selection, out, stretched(given, selection$count), function(to, from) compute("copy", from, into = to))
  out
}

# The subscript, if there is just one and it is a logical on a device with an element for each of `x`.
mask_among <- function(subscripts, x) {
  mask <- if (identical(lengths(subscripts), 1L)) subscripts[[1]][[1]]
  if (is_gpu(mask) && is.logical(mask) && length(mask) == length(x)) mask
}

assigned_on_device <- function(x, subscripts, value) {
  is_like <- if (is.raw(x)) is.raw(value) && is_ordinary(value) else is_numbers(value)
  if (!is_gpu(x) || !is_like || length(x) == 0) return(NULL)
  mask <- mask_among(subscripts, x)
  if (!is.null(mask) && length(value) == 1) return(assigned_by_mask(x, mask, value))
  if (identical(lengths(subscripts), 0L)) subscripts <- list(list(TRUE))
  assigned_by_blocks(x, selection_of(x, subscripts), value)
}

`[<-.gpu_array` <- function(x, i, j, ..., value) {
  if (nargs() > 4) return(if (missing(value)) `[<-`(plain(x), i, j, ...) else `[<-`(plain(x), i, j, ..., value = value))
  if (missing(value)) value <- switch(nargs() - 1, i, j, ..1) # a direct call need not name it
  subscripts <- subscripts_of(nargs() - 2, i, j)
  out <- assigned_on_device(x, subscripts, value)
  if (!is.null(out)) return(value_of(out, attributes_of(x)))
  restore(subscripted("[<-", plain(x), subscripts, value = plain(value)), x)
}

# Whether each subscript is one position that is inside.
is_one_element <- function(x, indices) {
  is_one <- function(index) length(index) == 1 && (is.character(index) || isTRUE(is.numeric(index) && index >= 1))
  length(indices) %in% 1:2 && all(vapply(indices, is_one, NA)) && !is.null(selection_of(x, lapply(indices, list)))
}

`[[.gpu_array` <- function(x, ..., exact = TRUE) {
  indices <- lapply(list(...), plain)
  if (is_one_element(x, indices)) x[...][[1]] else do.call(`[[`, c(list(plain(x)), indices, exact = exact))
}

`[[<-.gpu_array` <- function(x, ..., value) {
  indices <- lapply(list(...), plain)
  if (missing(value)) return(do.call(`[[<-`, c(list(x), indices[-...length()], list(value = ...elt(...length())))))
  if (!is_one_element(x, indices) || length(value) != 1 || !is.atomic(value)) {
    return(restore(do.call(`[[<-`, c(list(plain(x)), indices, list(value = plain(value))), quote = TRUE), x))
  }
  x[...] <- value
  x
}
