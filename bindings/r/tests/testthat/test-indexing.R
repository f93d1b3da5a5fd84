m <- matrix(1:12 + 0.5, 3, dimnames = list(r = letters[1:3], LETTERS[1:4]))
v <- c(a = 1L, b = 2L, c = 3L, d = NA)
subscripts <- list(2, 3:2, -1, -9, 0, 5, 99, c(1, NA), c(TRUE, FALSE), "b", "C", "z", c(2, 2), NULL, 1.9, cbind(1, 2))

test_that("subscripts choose what R's do", {
  for (x in list(m, unname(m), v, as.raw(1:4))) for (i in subscripts) {
    for (call in expression(x[i], x[i, ], x[, i], x[i, 2], x[i, i, drop = FALSE], x[], x[, ])) {
      expect_as_in_r(call, list(x = x, i = i), "x")
    }
  }
  for (call in expression(x[[2]], x[[2, 3]], x[[99]], x[[1:2]], x[x > 2])) {
    for (x in list(m, v)) expect_as_in_r(call, list(x = x))
  }
})

test_that("assignments change what R's do", {
  changes <- expression(x[i] <- value, x[i, ] <- value, x[2, i] <- value, x[] <- value)
  for (x in list(m, v)) for (i in subscripts) for (value in list(0, 7:8, NA)) for (change in changes) {
    expect_as_in_r(call("{", change, quote(x)), list(x = x, i = i, value = value), "x")
  }
  changes <- expression(x[[2]] <- 9, dim(x) <- c(2, 6), dim(x) <- NULL, dim(x) <- 5:4, rownames(x) <- 1:3)
  for (change in changes) expect_as_in_r(call("{", change, quote(x)), list(x = m))
})

test_that("a copy leaves its original alone", {
  a <- gpu_matrix(m)
  b <- a
  b[1, ] <- 0
  expect_identical(as.matrix(a), m)
  expect_identical(b[1, 2], 0)
})

test_that("one element of a large matrix is read by itself", {
  a <- gpu_matrix(2, 1000, 1000)
  trace <- gpu_trace(expect_identical(a[500, 7], 2))
  expect_lte(max(trace$bytes), 8)
})

test_that("printing says where the values are, and abridges them", {
  expect_output(print(gpu_matrix(m, type = "float")), "<gpu_matrix of 3 x 4 float on .*a +1.5 +4.5")
  expect_output(show(gpu_vector(1, length = 1e6)), "and 999900 more")
  expect_output(print(gpu_vector(numeric())), "numeric\\(0\\)")
})
