counting <- function(...) array(as.double(seq_len(prod(...))), c(...))

test_that("a kernel sees each kind's pixels at (column, row, depth)", {
  program <- load_kernels(file = "images.cl")
  kinds <- list("1d" = 5, "1d_buffer" = 5, "1d_array" = c(3, 5), "2d" = c(3, 5), "2d_array" = 3:5, "3d" = 3:5)
  for (kind in names(kinds)) {
    pixels <- counting(kinds[[kind]], 4)
    image <- gpu_image(pixels, kind = kind)
    out <- gpu_vector(0, "float", length = length(pixels))
    gpu_launch(program[[paste0("dump_", kind)]], image, out, size = gpu_image_size(image))
    expect_identical(as.vector(out), c(aperm(pixels, list(2:1, 3:1, c(4, 2, 1, 3))[[length(kinds[[kind]])]])))
    expect_identical(as.array(image), pixels)
    expect_identical(dim(image), dim(pixels))
    expect_identical(format(gpu_image(image)), format(image))
  }
  expect_identical(gpu_signatures(program)$dump_3d$image_kind, c("3d", NA))
  expect_identical(gpu_signatures(program)$invert$image_access, c("read_only", "write_only"))
  expect_identical(gpu_signatures(program)$sample$is_sampler[1:2], c(FALSE, TRUE))
})

test_that("every type keeps its extremes, and a kernel sees R's numbers", {
  program <- load_kernels(file = "images.cl")
  cases <- list(
    float = c(-Inf, NaN, 0.5, 2^127), half = c(-65504, 2^-24, Inf, 1 + 2^-10), unorm8 = c(0, 1, 51, 255) / 255,
    unorm16 = c(0, 1, 40000, 65535) / 65535, snorm8 = c(-127, -1, 0, 127) / 127, snorm16 = c(-1, 0, 1 / 32767, 1),
    int8 = c(-128L, -1L, 0L, 127L), int16 = c(-32768L, -1L, 0L, 32767L), integer = c(-1L, 0L, 1L, .Machine$integer.max),
    uint8 = c(0L, 1L, 128L, 255L), uint16 = c(0L, 1L, 32768L, 65535L), uint32 = c(0, 2^31 - 1, 2^31, 2^32 - 1)
  )
  out <- gpu_vector(0, "float", length = 4)
  for (type in names(cases)) {
    image <- gpu_image(array(cases[[type]], c(1, 1, 4)), type)
    expect_identical(c(as.array(image)), cases[[type]], label = type)
    if (grepl("int", type)) next
    gpu_launch(program$dump_2d, image, out, size = 1)
    expect_equal(as.vector(out), cases[[type]], tolerance = 1e-6, label = type)
  }
  expect_identical(c(as.array(gpu_image(c(1 + 2^-11, 1 + 3 * 2^-11), "half", device = "host"))), c(1, 1 + 2^-9))
  expect_identical(c(as.array(gpu_image(as.raw(c(0, 51)), device = "host"))), c(0, 0.2))
})

test_that("three channels are opaque, and come back as three", {
  program <- load_kernels(file = "images.cl")
  pixels <- counting(2, 3, 3) / 255
  image <- gpu_image(pixels, "unorm8")
  out <- gpu_image(dim = dim(image), type = "unorm8")
  gpu_launch(program$invert, image, out, size = gpu_image_size(out))
  expect_equal(as.array(out), 1 - pixels)
  seen <- gpu_vector(0, "float", length = 24)
  gpu_launch(program$dump_2d, image, seen, size = c(3, 2))
  expect_identical(as.vector(seen)[4 * 1:6], rep(1, 6))
})

test_that("a sampler has its addressing and filter", {
  program <- load_kernels(file = "images.cl")
  image <- gpu_image(matrix(c(1, 3, 5, 7), 1))
  out <- gpu_vector(0, "float")
  sampled <- function(x, ...) {
    gpu_launch(program$sample, image, gpu_sampler(...), x, 0.5, out, size = 1)
    as.vector(out)
  }
  expect_identical(c(sampled(9.5), sampled(2, filter = "linear"), sampled(1.375, TRUE, "repeat")), c(7, 4, 3))
})

test_that("regions are read, written, filled and copied", {
  expected <- counting(4, 6, 4)
  image <- gpu_image(expected)
  expect_identical(gpu_image_read(image, c(2, 3), c(2, 3)), expected[2:3, 3:5, ])
  gpu_image_write(image, -counting(2, 3, 4), at = c(3, 1))
  expected[3:4, 1:3, ] <- -counting(2, 3, 4)
  gpu_image_fill(image, 1:4, at = c(1, 6))
  expected[, 6, ] <- rep(1:4, each = 4)
  gpu_copy_region(image, image, size = c(1, 2), to_at = c(1, 1), from_at = c(4, 2))
  expected[1, 1:2, ] <- expected[4, 2:3, ]
  packed <- gpu_vector(0, "float", length = 9)
  expect_identical(packed[[2]], 0)
  gpu_copy_region(packed, image, size = c(1, 2), to_at = 2, from_at = c(2, 4))
  expect_identical(as.vector(packed), c(0, t(expected[2, 4:5, ])))
  gpu_copy_region(image, packed, size = c(1, 1), to_at = c(2, 1))
  expected[2, 1, ] <- c(0, expected[2, 4, 1:3])
  expect_identical(as.array(image), expected)
})

test_that("a block of a matrix is copied, at once or by a graph", {
  from <- gpu_matrix(counting(4, 5), type = "float")
  to <- gpu_matrix(0, 3, 3, "float")
  expected <- matrix(0, 3, 3)
  gpu_copy_region(to, from, to_at = c(2, 1), from_at = c(3, 4))
  expected[2:3, 1:2] <- counting(4, 5)[3:4, 4:5]
  expect_identical(as.matrix(to), expected)
  gpu_replay(gpu_graph_copy(gpu_graph(), to, from, size = c(3, 1), to_at = c(1, 3)))
  expected[, 3] <- 1:3
  expect_identical(as.matrix(to), expected)
})

test_that("a graph fills, launches and copies images", {
  program <- load_kernels(file = "images.cl")
  images <- lapply(1:3, function(index) gpu_image(dim = c(2, 3, 4)))
  graph <- gpu_graph_fill(gpu_graph(), images[[1]], 5, at = c(2, 1))
  gpu_graph_launch(graph, program$invert, images[[1]], images[[2]], size = c(3, 2))
  gpu_replay(gpu_graph_copy(graph, images[[3]], images[[2]]))
  expect_identical(as.array(images[[3]]), array(c(1, -4), c(2, 3, 4)))
})

test_that("bad images are refused with the cause", {
  image <- gpu_image(counting(2, 3), device = "host")
  expect_error(gpu_image(counting(2, 3, 5)), "kind 2d.*2, 3, 5")
  expect_error(gpu_image(counting(2, 3), order = "rg"), "rg has 2 channels")
  expect_error(gpu_image(counting(2, 3, 4), "unorm8"), "unorm8 must be numbers from 0 to 1")
  expect_error(gpu_image(array(0.5, c(1, 1, 4)), "uint8"), "whole numbers from 0 to 255")
  expect_error(gpu_image(array(1e39, c(1, 1, 4))), "range of float")
  expect_error(gpu_image("a"), "character")
  expect_error(gpu_image(numeric()), "at least 1")
  expect_error(gpu_image_read(image, c(2, 2), c(2, 2)), "does not fit in \\(2, 3\\)")
  expect_error(gpu_image_write(image, counting(2, 3, 3)), "do not fit")
  expect_error(gpu_image_fill(image, 1:2), "color")
  expect_error(gpu_copy_region(gpu_vector(1:6, "integer", "host"), image), "same type")
  expect_error(as.array(unserialize(serialize(image, NULL))), "saved and restored")
})
