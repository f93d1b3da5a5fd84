test_that("numbers take their parameters' types, or are refused by name", {
  program <- load_kernels()
  out <- gpu_vector(0, "double", length = 4)
  gpu_launch(program$numbers, -3L, 4e9, 2^53, 0.5, out, size = 1)
  expect_identical(as.vector(out), c(-3, 4e9, 2^53, 0.5))
  expect_error(gpu_launch(program$numbers, 300, 1, 1, 1, out, size = 1), "small.*cannot hold 300")
  expect_error(gpu_launch(program$numbers, 1, 1.5, 1, 1, out, size = 1), "medium")
  expect_error(gpu_launch(program$numbers, NA, 1, 1, 1, out, size = 1), "argument 1 is NA")
  expect_error(gpu_launch(program$numbers, 1, 1, 1, NA_real_, out, size = 1), "argument 4 is NA")
  expect_error(gpu_launch(program$add, out, 1, size = 1), "takes a buffer of f32")
  expect_error(gpu_launch(program$add, c(1, 2), 1, size = 1), "gpu_vector")
  expect_error(gpu_launch(program$add, quote(x), 1, size = 1), "name of length 1")
  expect_error(gpu_launch(program$add, out, 1, sise = 1, size = 1), "sise")
  expect_error(gpu_launch(program$add, out, 1, size = -1), "whole number")
  expect_error(gpu_launch(program, size = 1), "must be a kernel")
  expect_error(program$ad, "add", class = "gpushim_not_found")
})

test_that("structs, null pointers, local memory and ranges reach the kernel", {
  program <- load_kernels()
  out <- gpu_vector(0, "float")
  gpu_launch(program$pair, c(writeBin(3L, raw()), writeBin(1.5, raw(), size = 4)), out, gpu_null(), size = 1)
  expect_identical(as.vector(out), 5.5)
  places <- gpu_vector(0, "integer", length = 4)
  gpu_launch(program$places, places, gpu_local(8), size = c(2, 2), local = c(2, 1), offset = c(5, 0))
  expect_identical(as.vector(places), c(5L, 6L, 105L, 106L))
  expect_identical(gpu_signatures(program)$add$name, c("x", "amount"))
  expect_identical(program$add$name, "add")
})

test_that("NULL is refused as a kernel's argument", {
  program <- load_kernels()
  state <- list(weights = gpu_vector(1:3, "float"))
  expect_error(gpu_launch(program$add, state$wieghts, 1, size = 0), "argument 1 is NULL.*gpu_null")
  graph <- gpu_graph_launch(gpu_graph(), program$add, state$weights, 1, size = 3)
  expect_error(gpu_graph_launch(graph, program$add, state$wieghts, 1, size = 3), "argument 1 is NULL")
  expect_error(gpu_graph_set(graph, 1, 1, state$wieghts), "argument 1 is NULL")
})

test_that("axes that a size leaves out are 1, and those that an offset leaves out are 0", {
  program <- load_kernels()
  places <- gpu_vector(0, "integer", length = 4)
  gpu_launch(program$places, places, gpu_local(8), size = c(2, 2), local = 2, offset = 5)
  expect_identical(as.vector(places), c(5L, 6L, 105L, 106L))
  gpu_launch(program$places, places, gpu_local(8), grid = 2, local = c(2, 1))
  expect_identical(as.vector(places), 0:3)
  expect_error(gpu_launch(program$places, places, gpu_local(8), size = 4, local = rep(1, 4)), "1 to 3")
})

test_that("3-component vectors take only columns that are padded to 4", {
  program <- load_kernels()
  expect_error(gpu_launch(program$stretch, gpu_matrix(1, 3, 4, type = "float"), size = 3), "padded")
  points <- gpu_matrix(1:8, 4, type = "float")
  gpu_launch(program$stretch, points, size = 2)
  expect_identical(as.matrix(points)[1:3, 2], c(10, 12, 14))
})

test_that("options and bundles build code", {
  load_kernels()
  code <- c("#include \"more.h\"", "kernel void k(global double* x) { *x = A + MORE; }")
  options <- list(defines = list(A = 0.1), headers = list(more.h = "#define MORE 2"), math = "strict")
  programs <- list(do.call(gpu_load, c(list(code, gpu_device()), options)))
  if (gpu_driver("clang")$ok) programs[[2]] <- gpu_load(gpu_pack(code, variants = list(options)), gpu_device())
  for (program in programs) {
    x <- gpu_vector(0, "double")
    gpu_launch(program$k, x, size = 1)
    expect_identical(as.vector(x), 0.1 + 2)
  }
  expect_error(gpu_load("kernel void k() { wrong; }", gpu_device()), "wrong", class = "gpushim_build_failed")
})

test_that("CUDA's launch options and several files reach the library", {
  add <- load_kernels()$add
  x <- gpu_vector(0, "float", length = 2)
  expect_error(gpu_launch(add, x, 1, size = 2, cooperative = TRUE), "clusters", class = "gpushim_unsupported")
  expect_error(gpu_launch(add, x, 1, size = 2, cluster = 2), "clusters", class = "gpushim_unsupported")
  expect_error(gpu_launch(add, x, 1, grid = "max"), "clusters", class = "gpushim_unsupported")
  if (gpu_device()$backend == "cuda") {
    expect_gte(gpu_resident_groups(add, 64), gpu_device()$compute_units)
  } else {
    expect_error(gpu_resident_groups(add, 64), "only CUDA")
  }
  ptx <- sprintf(".version 6.0 .target sm_50 .address_size 64 .entry %s() { ret; }", c("a", "b"))
  expect_named(gpu_signatures(gpu_code(gpu_pack(ptx[1], more = ptx[2]))), c("a", "b"))
})

test_that("queues, events and graphs order work", {
  program <- load_kernels()
  x <- gpu_vector(1:3, "float")
  y <- gpu_vector(0, "float", length = 3)
  queue <- gpu_queue()
  gpu_after(queue, gpu_event())
  gpu_launch(program$add, x, 1, size = 3, queue = queue)
  gpu_after(x, gpu_event(queue))
  expect_identical(as.vector(x), c(2, 3, 4))

  graph <- gpu_graph()
  gpu_graph_fill(graph, x, 5)
  gpu_graph_launch(graph, program$add, x, 1, size = 2)
  gpu_graph_copy(graph, y, x)
  gpu_replay(gpu_graph_set(graph, 2, 2, 10))
  expect_identical(as.vector(y), c(15, 15, 5))
  expect_length(graph, 3)

  state <- gpu_vector(1, "integer")
  expect_gt(gpu_time(gpu_launch(program$spin, state, 1e7, size = 1)), 1e-3)
  expect_true(gpu_wait(timeout = 0))
})

test_that("a kernel's change to a result leaves the operand alone", {
  program <- load_kernels()
  x <- gpu_vector(1:3, "float")
  for (result in list(+x, t(x), gpu_copy(x), gpu_vector(x, "float"), `dim<-`(x, c(3, 1)))) {
    gpu_launch(program$add, result, 1, size = 3)
  }
  expect_identical(as.vector(x), c(1, 2, 3))
})
