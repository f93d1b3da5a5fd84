# Shapes, names, conversions and printing.
length.gpu_array <- function(x) prod(x@shape)

dim.gpu_array <- function(x) if (length(x@shape) == 2) as.integer(x@shape)

dimnames.gpu_array <- function(x) if (length(x@shape) == 2 && length(x@labels) > 0) x@labels

names.gpu_array <- function(x) if (length(x@shape) == 1 && length(x@labels) > 0) x@labels[[1]]

# R itself checks and completes the attributes, on a stand-in of a byte an element.
with_attributes <- function(x, change) {
  model <- raw(length(x))
  attributes(model) <- list(dim = dim(x), dimnames = dimnames(x), names = names(x))
  model <- change(model)
  if (length(dim(model)) > 2) refuse("an array on a device has at most 2 dimensions")
  reshaped(gpu_copy(x), shape_of(model), labels_of(model))
}

`dim<-.gpu_array` <- function(x, value) with_attributes(x, function(model) `dim<-`(model, value))

`dimnames<-.gpu_array` <- function(x, value) with_attributes(x, function(model) `dimnames<-`(model, value))

`names<-.gpu_array` <- function(x, value) with_attributes(x, function(model) `names<-`(model, value))

as.vector.gpu_array <- function(x, mode = "any") as.vector(if (mode == "list") plain(x) else read_block(x), mode)

as.double.gpu_array <- function(x, ...) as.double(read_block(x))

as.integer.gpu_array <- function(x, ...) as.integer(read_block(x))

as.logical.gpu_array <- function(x, ...) as.logical(read_block(x))

as.matrix.gpu_array <- function(x, ...) as.matrix(plain(x))

as.array.gpu_array <- function(x, ...) as.array(plain(x))

as.list.gpu_array <- function(x, ...) as.list(plain(x))

format.gpu_array <- function(x, ...) format(plain(x), ...)

print.gpu_array <- function(x, ...) {
  shown <- pmin(x@shape, if (length(x@shape) == 2) c(20, 10) else 100)
  part <- if (length(shown) == 2) x[seq_len(shown[1]), seq_len(shown[2]), drop = FALSE] else x[seq_len(shown)]
  sizes <- paste(sprintf("%.0f", x@shape), collapse = " x ")
  writeLines(sprintf("<%s of %s %s on %s>", class(x), sizes, x@type, x@device$id))
  print(part, ...)
  if (any(shown < x@shape)) writeLines(sprintf("... and %.0f more", length(x) - prod(shown)))
  invisible(x)
}

setMethod("show", "gpu_array", function(object) print.gpu_array(object))

is.numeric.gpu_array <- function(x) storage_modes[[x@type]] %in% c("double", "integer")

# R's defaults would work on the object, not on its values.
all.equal.gpu_array <- function(target, current, ...) all.equal(plain(target), plain(current), ...)

summary.gpu_array <- function(object, ...) summary(plain(object), ...)

na.omit.gpu_array <- function(object, ...) na.omit(plain(object), ...)

is.nan.gpu_array <- function(x) restore(is.nan(plain(x)), x)

is.finite.gpu_array <- function(x) restore(is.finite(plain(x)), x)

is.infinite.gpu_array <- function(x) restore(is.infinite(plain(x)), x)

joined <- function(join, ...) restore(do.call(join, lapply(list(...), plain)), ...)

c.gpu_array <- function(...) joined(c, ...)

cbind.gpu_array <- function(..., deparse.level = 1) joined(cbind, ...) # nolint: object_name_linter. R names it.

rbind.gpu_array <- function(..., deparse.level = 1) joined(rbind, ...) # nolint: object_name_linter. R names it.
