# The groups Ops, Math and Summary. The device does what it can do as R would. R does the rest, on a copy.

# The numbers are those of gpushim_ops.h.
unary_codes <- structure(1:17, names = c(
  "-", "abs", "sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh",
  "acosh", "atanh"
))
binary_codes <- c(`+` = 101, `-` = 102, `*` = 103, `/` = 104, `^` = 105)
comparison_codes <- c(`==` = 108, `!=` = 109, `<` = 110, `<=` = 111, `>` = 112, `>=` = 113)
reduction_codes <- c(sum = 201, mean = 202, min = 203, max = 204)
missing_integer <- -2^31

reduced <- function(name, x) .External(C_reduce_whole, reduction_codes[[name]], x)

is_numbers <- function(x) if (is_gpu(x)) x@type != "raw" else (is.numeric(x) || is.logical(x)) && !is.object(x)

anyNA.gpu_array <- function(x, recursive = FALSE) {
  if (x@type == "raw" || length(x) == 0) return(FALSE)
  least <- reduced("min", x)
  if (is_real(x)) is.na(least) else least == missing_integer
}

combined <- function(code, out, x, y) {
  flat <- function(z) if (is_gpu(z) && length(z@shape) == 2) reshaped(z, length(z)) else z
  .External(C_array_binary, NULL, code, flat(out), flat(x), flat(y))
  out
}

is.na.gpu_array <- function(x) {
  if (x@type == "raw") return(restore(is.na(plain(x)), x))
  code <- comparison_codes[[if (is_real(x)) "!=" else "=="]]
  combined(code, array_like(x, "logical"), x, if (is_real(x)) x else missing_integer)
}

# An operand as that type, which may be the operand itself. A single number stays one.
as_operand <- function(x, type, device, keep_number = TRUE) {
  if (!is_gpu(x)) return(if (keep_number && length(x) == 1) x else upload(x, device, type))
  if (x@type == type) return(x)
  if (anyNA(x)) return(upload(plain(x), device, type))
  out <- array_like(x, type)
  .External(C_array_copy, NULL, out, x)
  out
}

common_device <- function(x, y) {
  devices <- lapply(Filter(is_gpu, list(x, y)), function(z) z@device)
  if (length(devices) == 2 && !identical(devices[[1]], devices[[2]])) {
    refuse("the operands are on %s and %s: move one with gpu_copy()", devices[[1]]$id, devices[[2]]$id)
  }
  devices[[1]]
}

# The operands that give the result its shape and names, or NULL if R would recycle them or complain.
shaping <- function(x, y) {
  is_number <- function(z) !is_gpu(z) && length(z) == 1 && is.null(dim(z)) && !is.na(z)
  is_usual <- function(z) is_numbers(z) && length(dim(z)) %in% c(0, 2)
  if (!is_usual(x) || !is_usual(y)) return(NULL)
  arrays <- Filter(Negate(is_number), list(x, y))
  matrices <- Filter(function(z) !is.null(dim(z)), arrays)
  sizes <- vapply(arrays, function(z) prod(shape_of(z)), 0)
  if (any(sizes != sizes[1]) || sizes[1] < 2 || length(unique(lapply(matrices, dim))) > 1) return(NULL)
  if (length(matrices) > 0) matrices else arrays
}

has_infinity <- function(x) if (is_gpu(x)) !is.finite(reduced("min", x) + reduced("max", x)) else any(is.infinite(x))

integer_arithmetic <- function(code, result, x, y, device) {
  wide <- function(z) as_operand(as_operand(z, "integer", device), "wide", device)
  exact <- combined(code, array_like(result, "wide"), wide(x), wide(y))
  if (max(-reduced("min", exact), reduced("max", exact)) > .Machine$integer.max) return(NULL)
  .External(C_array_copy, NULL, result, exact)
  result
}

# NULL where R must do it.
binary_on_device <- function(operator, x, y, device) {
  compares <- operator %in% names(comparison_codes)
  models <- if (compares || operator %in% names(binary_codes)) shaping(x, y)
  if (is.null(models)) return(NULL)
  is_whole <- !is_real(x) && !is_real(y) && !operator %in% c("/", "^")
  if (any(compares, is_whole) && any(anyNA(x), anyNA(y))) return(NULL)
  type <- if (is_whole) "integer" else real_type(x, y)
  labels <- Find(function(labels) length(unlist(labels)) > 0, lapply(models, labels_of)) %||% list()
  result <- new_array(device, if (compares) "logical" else type, shape_of(models[[1]]), labels)
  if (is_whole && !compares) return(integer_arithmetic(binary_codes[[operator]], result, x, y, device))
  real_on_device(operator, result, x, y, type)
}

real_on_device <- function(operator, result, x, y, type) {
  holds_integers <- function(z) is_gpu(z) && z@type == "integer"
  if (result@type == "logical" && type == "float" && (holds_integers(x) || holds_integers(y))) return(NULL)
  x <- as_operand(x, type, result@device)
  y <- as_operand(y, type, result@device)
  if (operator == "^" && identical(y, 2)) return(combined(binary_codes[["*"]], result, x, x))
  if (operator == "^" && (has_infinity(x) || has_infinity(y))) return(NULL)
  combined(c(binary_codes, comparison_codes)[[operator]], result, x, y)
}

# The missing integer is the least one, whose sign does not change.
unary_on_device <- function(name, x) {
  if (x@type == "raw" || !name %in% names(unary_codes)) return(NULL)
  keeps_whole <- !is_real(x) && name %in% c("-", "abs")
  out <- array_like(x, if (keeps_whole) "integer" else real_type(x))
  .External(C_array_unary, NULL, unary_codes[[name]], out, if (keeps_whole) x else as_operand(x, out@type, x@device))
  out
}

Ops.gpu_array <- function(e1, e2) {
  name <- get(".Generic")
  operator <- get(name, baseenv())
  if (nargs() == 1) return(unary_on_device(name, e1) %||% restore(operator(plain(e1)), e1))
  device <- common_device(e1, e2)
  # On the device a float is compared with a number as a float, so here too.
  is_float <- function(z) is_gpu(z) && z@type == "float"
  rounds <- name %in% names(comparison_codes) && (is_float(e1) || is_float(e2))
  in_r <- function(z) plain(if (rounds && is.double(z)) upload(z, device, "float") else z)
  binary_on_device(name, e1, e2, device) %||% restore(operator(in_r(e1), in_r(e2)), e1, e2)
}

Math.gpu_array <- function(x, ...) {
  name <- get(".Generic")
  (if (...length() == 0) unary_on_device(name, x)) %||% restore(get(name, baseenv())(plain(x), ...), x)
}

# A result that is not finite may come of a missing value or of the type's range, which R deals with.
summary_on_device <- function(name, x) {
  if (x@type == "raw" || length(x) == 0 || (!is_real(x) && anyNA(x))) return(NULL)
  value <- switch(name, sum = , min = , max = reduced(name, x), range = c(reduced("min", x), reduced("max", x)))
  if (is.null(value) || !all(is.finite(value))) return(NULL)
  if (is_real(x)) value else if (all(abs(value) <= .Machine$integer.max)) as.integer(value)
}

Summary.gpu_array <- function(..., na.rm = FALSE) { # nolint: object_name_linter. The generic names it.
  name <- get(".Generic")
  in_r <- function(...) get(name, baseenv())(..., na.rm = na.rm)
  (if (...length() == 1) summary_on_device(name, ..1)) %||% do.call(in_r, lapply(list(...), plain))
}

mean.gpu_array <- function(x, ...) {
  total <- if (all(...names() %in% "na.rm") && length(...names()) == ...length()) summary_on_device("sum", x)
  if (is.null(total)) mean(plain(x), ...) else total / length(x)
}
