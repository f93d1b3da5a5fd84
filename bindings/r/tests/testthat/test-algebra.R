named <- matrix(c(4, 1, 0, 1, 5, 2, 0, 2, 6), 3, dimnames = list(r = letters[1:3], c = LETTERS[1:3]))
operands <- list(
  named, matrix(1:6, 3), matrix(c(1, NA, 3, 4, 5, 6), 2), c(x = 1, y = 2, z = 3), c(1L, NA), 2, matrix(1:3, 1),
  matrix(1:3, 3), matrix(0, 3, 0), matrix(c(1, 2, 2, 4), 2), matrix(c(2, 9, 1, 3), 2), matrix(c(1, NA, 0, 1), 2)
)

test_that("products and solutions are base R's", {
  set.seed(1)
  for (name in c("%*%", "crossprod", "tcrossprod", "solve")) for (x in operands) for (y in operands) {
    moved <- list("x", c("x", "y"), "y")[[sample.int(if (name == "solve") 2 else 3, 1)]]
    expect_as_in_r(call(name, quote(x), quote(y)), list(x = x, y = y), moved)
  }
})

test_that("functions of a matrix are base R's", {
  calls <- expression(
    t(x), crossprod(x), tcrossprod(x), solve(x), chol(x), det(x), determinant(x), determinant(x, FALSE), rowSums(x),
    colSums(x), rowMeans(x), colMeans(x), colMeans(x, na.rm = TRUE)
  )
  for (call in calls) for (x in operands) for (real in c("double", "float")) {
    expect_as_in_r(call, list(x = x), real = real)
  }
})

test_that("a large system is solved", {
  set.seed(1)
  expect_as_in_r(quote(solve(a, b)), list(a = matrix(rnorm(1e4), 100), b = rnorm(100)))
})

test_that("a singular matrix has its status", {
  expect_error(solve(gpu_matrix(1, 3, 3)), class = "gpushim_singular")
})

test_that("solve refuses what base R's refuses, by the same tolerance", {
  hilbert <- function(size) 1 / outer(1:size, 0:(size - 1), "+")
  calls <- expression(solve(x) > 0, solve(x, tol = 1e-6) > 0, solve(x, rep(1, nrow(x)), tol = 1e-3) > 0)
  for (x in c(lapply(c(3, 4, 8, 13), hilbert), list(diag(c(1, 1e-20)), diag(c(1, 1e-10)), matrix(0, 2, 2)))) {
    for (call in calls) expect_as_in_r(call, list(x = x))
  }
  expect_identical(as.vector(solve(gpu_matrix(diag(c(1, 2^-70))), c(1, 1), tol = 0)), c(1, 2^70))
  expect_error(solve(gpu_matrix(hilbert(13))), "computationally singular", class = "gpushim_singular")
})

test_that("a regression on Celsius and Fahrenheit is refused", {
  set.seed(1)
  for (real in c("double", "float")) for (round in 1:10) {
    celsius <- rnorm(2000, 20, 5)
    x <- gpu_matrix(cbind(1, celsius, celsius * 1.8 + 32), type = real)
    expect_error(solve(crossprod(x), crossprod(x, 2 * celsius)), class = "gpushim_singular")
  }
})
