# Graphs: launches, copies and fills that are recorded once and replayed.

gpu_graph <- function(device = NULL) .External(C_graph_create, gpu_device(device))

length.gpu_graph <- function(x) .External(C_graph_size, x)

gpu_graph_launch <- function(graph, kernel, ...) {
  .External(C_graph_launch, graph, kernel, ...)
  invisible(graph)
}

gpu_graph_copy <- function(graph, to, from, size = NULL, to_at = 1, from_at = 1) {
  is_whole <- is.null(size) && missing(to_at) && missing(from_at)
  if (!is_whole || inherits(to, "gpu_image") || inherits(from, "gpu_image")) {
    copy <- region_copy(to, from, size, to_at, from_at)
    .External(C_graph_copy_region, graph, copy$to, copy$from, copy$size)
    return(invisible(graph))
  }
  if (gpu_type(to) != gpu_type(from) || length(to) != length(from)) refuse("`to` and `from` differ in type or length")
  step <- header_constant("GRAPH_APPEND")
  .External(C_graph_copy, graph, step, mark_volatile(to, graph), 0, mark_volatile(from, graph), 0, bytes_of(from))
  invisible(graph)
}

gpu_graph_fill <- function(graph, x, value, at = 1, size = NULL) {
  if (inherits(x, "gpu_image")) {
    end <- image_end(x, at, size)
    .External(C_graph_fill_image, graph, x, end$origin, end$size, rgba_of(value, layout_of(x)))
    return(invisible(graph))
  }
  if (!missing(at) || !is.null(size)) refuse("`at` and `size` are only for an image")
  pattern <- element_bytes(value, gpu_type(x))
  step <- header_constant("GRAPH_APPEND")
  .External(C_graph_fill, graph, step, mark_volatile(x, graph), 0, bytes_of(x), pattern, length(pattern))
  invisible(graph)
}

gpu_graph_set <- function(graph, step, position, value) {
  if (is_gpu(value)) mark_volatile(value, graph)
  .External(C_graph_set_argument, graph, step - 1, position - 1, value)
  invisible(graph)
}

gpu_replay <- function(graph, queue = NULL) invisible(.External(C_graph_replay, queue, graph))
