# The operators. The device does what it can do as R would. R does the rest, on a copy.

arithmetic_operations <- c(
  `+` = "add", `-` = "subtract", `*` = "multiply", `/` = "divide", `^` = "power", `%/%` = "floor_divide",
  `%%` = "remainder"
)
comparisons <- c(
  `==` = "equal", `!=` = "not_equal", `<` = "less", `<=` = "less_equal", `>` = "greater", `>=` = "greater_equal"
)

# They are done in 64 bits, where overflow shows.
integer_arithmetic <- function(operation, x, y) {
  wide <- function(z) if (is_tensor(z)) copied(z, "wide") else z
  exact <- compute(operation, wide(x), wide(y))
  missing <- either(missing_in(x), missing_in(y))
  if (operation %in% c("floor_divide", "remainder")) {
    return(with_missing(copied(exact, "integer"), either(missing, compute("equal", y, 0L))))
  }
  beyond <- compute("greater", compute("abs", exact), .Machine$integer.max)
  overflows <- compute("and", beyond, compute("not", missing))
  if (reduced("any", overflows) != 0) warning("NAs produced by integer overflow", call. = FALSE)
  with_missing(copied(exact, "integer"), either(missing, overflows))
}

# R differs from C for -0, for a negative number to an infinite power, and for -Inf to a fraction.
real_power <- function(x, y, type, device) {
  if (!is_tensor(y) && y > 0 && is.finite(y) && y == round(y)) return(compute("power", x, y))
  if (!is_tensor(x) && x > 0) return(compute("power", x, y))
  if (!is_tensor(x)) x <- upload(x, device, type)
  if (!is_tensor(y)) y <- upload(y, device, type)
  of_infinity <- compute("and", compute("is_infinite", x), compute("greater", y, compute("floor", y)))
  undefined <- compute("and", compute("less", x, 0), either(compute("is_infinite", y), of_infinity))
  compute("where", undefined, NaN, compute("power", compute("add", x, 0), y))
}

real_arithmetic <- function(operation, x, y, type, device) {
  if (operation == "power") return(real_power(x, y, type, device))
  result <- compute(operation, x, y)
  if (operation != "floor_divide") return(result)
  quotient <- compute("divide", x, y) # R gives it where it is infinite
  compute("where", compute("is_infinite", quotient), quotient, result, into = result)
}

# A missing value counts only where the other operand does not settle the result.
logic <- function(operator, x, y) {
  missing <- either(missing_in(x), missing_in(y))
  if (operator == "&") {
    may_be_true <- compute("and", x, y)
    return(logical_of(may_be_true, compute("and", may_be_true, missing)))
  }
  is_true <- compute("or", without_missing(x, 0L), without_missing(y, 0L))
  logical_of(is_true, compute("and", compute("not", is_true), missing))
}

logic_on_device <- function(operator, x, y) {
  operands <- lapply(list(x, y), function(z) if (is_gpu(z)) z else as.logical(plain(z)))
  types <- vapply(operands, function(z) if (is_gpu(z)) gpu_type(z) else "logical", "")
  do.call(logic, c(operator, recycled(operands, types, common_device(x, y), keeps_numbers = FALSE)))
}

has_integers_on_device <- function(...) any(vapply(list(...), function(x) is.integer(x) && is_gpu(x), NA))

# A tensor, or NULL where R must do it.
binary_on_device <- function(operator, x, y) {
  if (operator %in% c("&", "|")) return(logic_on_device(operator, x, y))
  device <- common_device(x, y)
  is_whole <- !is.double(x) && !is.double(y) && !operator %in% c("/", "^")
  type <- if (is_whole) "integer" else real_type(x, y)
  compares <- operator %in% names(comparisons)
  if (compares && type == "float" && has_integers_on_device(x, y)) return(NULL) # a float does not hold them all
  pair <- recycled(list(x, y), type, device, keeps_numbers = !is_whole || !operator %in% c("%/%", "%%"))
  x <- pair[[1]]
  y <- pair[[2]]
  if (compares) return(logical_of(compute(comparisons[[operator]], x, y), either(missing_in(x), missing_in(y))))
  operation <- arithmetic_operations[[operator]]
  if (is_whole) integer_arithmetic(operation, x, y) else real_arithmetic(operation, x, y, type, device)
}

binary_in_r <- function(operator, x, y) {
  # On the device a float is compared with a number as a float, so here too.
  rounds <- operator %in% names(comparisons) && (is_float(x) || is_float(y)) && real_type(x, y) == "float"
  ordinary <- function(z) {
    if (rounds && is.double(z) && is_ordinary(z) && !is_beyond_float(z)) plain(restore(plain(z), x, y)) else plain(z)
  }
  if (is_gpu(x) && is_gpu(y)) common_device(x, y)
  # R treats the attributes of a temporary otherwise than those of a variable.
  left <- ordinary(x)
  right <- ordinary(y)
  restore(get(operator, baseenv())(left, right), x, y)
}

binary <- function(operator, x, y) {
  result <- if (recycles_evenly(list(x, y)) && are_conformable(x, y)) binary_on_device(operator, x, y)
  if (is.null(result)) return(binary_in_r(operator, x, y))
  value_of(result, combined_attributes(x, y, keeps_others = operator %in% names(arithmetic_operations)))
}

# R has methods of its own for an S4 matrix beside these classes, which would otherwise be nearer.
set_for_either_side(
  "Ops", function(e1, e2) binary(.Generic, e1, e2), others = c("ANY", "vector", "structure", "array")
)

# The missing integer is the least one, whose sign does not change.
setMethod("Ops", c("gpu_array", "missing"), function(e1, e2) {
  if (.Generic != "-" || !is_gpu(e1) || !is.numeric(e1)) return(restore(get(.Generic, baseenv())(plain(e1)), e1))
  value_of(compute("negate", tensor_of(e1)), attributes_of(e1))
})

`!.gpu_array` <- function(x) {
  if (!is_gpu(x) || is.raw(x)) return(restore(!plain(x), x))
  own <- tensor_of(x)
  kept <- if (is.logical(x)) attributes_of(x) else shape_attributes(x)
  value_of(logical_of(compute("not", own), missing_in(own)), kept)
}
