# Covariances and standardising.

centred <- function(x) compute("subtract", x, transposed(means_of(x, 2)))

# The columns of both as centred tensors. NULL unless all the values are finite, and the method is the usual one.
centred_pair <- function(x, y, method = "pearson") {
  both <- if (is.null(y)) list(x) else list(x, y)
  is_usual <- function(z) is_operand(z) && length(z) > 1 && NROW(z) == NROW(x)
  if (is.null(Find(is_gpu, both)) || !all(vapply(both, is_usual, NA)) || NROW(x) < 2) return(NULL)
  if (method[1] != "pearson") return(NULL)
  tensors <- lapply(both, tensor_of, real_type(x, y), common_device(x, y))
  if (all(vapply(tensors, all_finite, NA))) rep_len(lapply(tensors, centred), 2)
}

# Two vectors give an ordinary number.
by_columns <- function(result, x, y) {
  if (!is.matrix(x) && !is.matrix(y)) return(read_tensor(result))
  matrix_of(result, list(colnames(x), colnames(y %||% x)))
}

cross_products <- function(pair) compute("product", transposed(pair[[1]]), pair[[2]])

covariance <- function(x, y, method = "pearson") {
  pair <- centred_pair(x, y, method)
  if (!is.null(pair)) by_columns(compute("divide", cross_products(pair), NROW(x) - 1), x, y)
}

# NULL for a constant column too, of which R warns.
correlation <- function(x, y, method) {
  pair <- centred_pair(x, y, method)
  sizes <- lapply(pair, function(z) reduce("norm", z, 2))
  if (is.null(pair) || any(vapply(sizes, function(size) reduced("min", size), 0) == 0)) return(NULL)
  units <- Map(function(z, size) compute("divide", z, transposed(size)), pair, sizes)
  result <- compute("clip", cross_products(units), -1, 1)
  if (is.null(y)) compute("copy", 1, into = block_of(result, c(0, 0), c(NCOL(x), 1), c(NCOL(x) + 1, 1)))
  by_columns(result, x, y)
}

# What R has computed goes to the device if it is a matrix.
matrix_restored <- function(values, ...) if (is.matrix(values)) restore(values, ...) else values

known_uses <- c("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs")

set_for_either_side("cov", function(x, y = NULL, use = "everything", method = c("pearson", "kendall", "spearman")) {
  is_usual <- (is.matrix(x) || !is.null(y)) && isTRUE(use %in% known_uses)
  (if (is_usual) covariance(x, y, method)) %||% matrix_restored(stats::cov(plain(x), plain(y), use, method), x, y)
})

set_for_either_side("cor", function(x, y = NULL, use = "everything", method = c("pearson", "kendall", "spearman")) {
  is_usual <- (is.matrix(x) || !is.null(y)) && isTRUE(use %in% known_uses)
  (if (is_usual) correlation(x, y, method)) %||% matrix_restored(stats::cor(plain(x), plain(y), use, method), x, y)
})

# nolint start: object_name_linter. The generics name their arguments.
set_for_either_side("var", function(x, y = NULL, na.rm = FALSE, use) {
  if (!missing(use)) return(matrix_restored(stats::var(plain(x), plain(y), na.rm, use), x, y))
  covariance(x, y) %||% matrix_restored(stats::var(plain(x), plain(y), na.rm), x, y)
})

setMethod("sd", "gpu_array", function(x, na.rm = FALSE) {
  column <- if (has_numbers_on_device(x) && length(x) > 1) reshaped(tensor_of(x, real_type(x)), length(x))
  if (is.null(column) || !all_finite(column)) return(stats::sd(plain(x), na.rm))
  reduced("norm", centred(column)) / sqrt(length(x) - 1)
})
# nolint end

scale.gpu_array <- function(x, center = TRUE, scale = TRUE) {
  fits <- function(given) is_flag(given) || (is.numeric(given) && is_numbers(given) && length(given) == NCOL(x))
  if (!has_numbers_on_device(x) || !is.matrix(x) || !fits(center) || !fits(scale) || nrow(x) < 2) {
    return(restore(base::scale(plain(x), plain(center), plain(scale)), x))
  }
  if (isTRUE(center)) center <- colMeans(x, na.rm = TRUE)
  if (!isFALSE(center)) x <- sweep(x, 2, center, check.margin = FALSE)
  if (isTRUE(scale)) {
    reals <- tensor_of(x, real_type(x))
    freedom <- compute("maximum", compute("subtract", copied(counts_present(reals, 2), reals$type), 1), 1)
    sizes <- compute("divide", reduce("norm", without_missing(reals, 0), 2), compute("sqrt", freedom))
    scale <- value_of(sizes, list(names = colnames(x)))
  }
  if (!isFALSE(scale)) x <- sweep(x, 2, scale, `/`, check.margin = FALSE)
  given <- Filter(is.numeric, list(`scaled:center` = plain(center), `scaled:scale` = plain(scale)))
  value_of(cloned(x), utils::modifyList(attributes_of(x), given))
}
