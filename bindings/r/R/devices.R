gpu_device <- function(x = NULL) {
  if (inherits(x, "gpu_handle") || is_gpu(x)) return(.External(C_device_of, x))
  if (inherits(x, "gpu_array")) refuse("this %s was computed by R, and is on no device", class(x))
  .External(C_device_select, one_string(x %||% "", "the selector"))
}

gpu_devices <- function(selector = "", each_card_once = FALSE) {
  devices <- .External(C_device_list, one_string(selector, "selector"), as.integer(isTRUE(each_card_once)))
  frame_of(devices, list(
    id = character(), backend = character(), type = character(), name = character(), fp64 = logical(),
    memory = numeric(), compute_units = numeric()
  ))
}

gpu_trim <- function(device = NULL) invisible(.External(C_device_trim, gpu_device(device)))

gpu_driver <- function(name) {
  report <- .External(C_driver_report, one_string(name, "name"))
  attempts <- lapply(seq_len(report$attempts) - 1, function(index) .External(C_driver_attempt, name, index))
  columns <- list(path = character(), ok = logical(), outcome = character(), advice = character())
  report$attempts <- frame_of(attempts, columns)
  c(list(name = name), report)
}

gpu_drivers <- function() {
  reports <- lapply(listed(function(index) .External(C_driver_name, index)), gpu_driver)
  frame_of(reports, list(name = character(), ok = logical(), version = character(), reason = character()))
}

# The one of `names` that a subscript stands for, as in a list, but with an error where a list gives NULL.
matched <- function(i, names, exact, what) {
  if (length(i) != 1) refuse("a subscript here must be one name or number")
  at <- if (is.numeric(i)) match(i, seq_along(names)) else if (isTRUE(exact)) match(i, names) else pmatch(i, names)
  if (is.na(at)) raise(sprintf("there is no %s `%s`; there are %s", what, i, toString(names)), "not_found")
  names[at]
}

# Devices and kernels read like lists of their properties.
names.gpu_device <- function(x) listed(function(index) .External(C_property_name, x, index))

length.gpu_device <- function(x) length(names(x))

`[[.gpu_device` <- function(x, i, exact = TRUE) .External(C_property_get, x, matched(i, names(x), exact, "property"))

`$.gpu_device` <- function(x, name) x[[name, exact = FALSE]]

`[.gpu_device` <- function(x, i) {
  wanted <- if (is.character(i)) i else names(x)[i]
  structure(lapply(wanted, function(name) x[[name]]), names = wanted)
}

as.list.gpu_device <- function(x, ...) {
  sapply(names(x), function(name) .External(C_property_get, x, name), simplify = FALSE)
}

format.gpu_handle <- function(x, ...) {
  title <- function(name) .External(C_property_get, .External(C_device_of, x), name)
  detail <- switch(class(x)[1],
    gpu_code = "",
    gpu_device = sprintf(" %s: %s", title("id"), title("name")),
    gpu_kernel = sprintf(" %s on %s", x$name, title("id")),
    gpu_program = sprintf(" on %s: %s", title("id"), toString(names(x))),
    sprintf(" on %s", title("id"))
  )
  sprintf("<%s%s>", class(x)[1], detail)
}

print.gpu_handle <- function(x, ...) {
  writeLines(format(x))
  invisible(x)
}
