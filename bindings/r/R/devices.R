# Finds devices and drivers, reads properties, and prints handles.

gpu_device <- function(x = NULL) {
  if (inherits(x, "gpu_handle") || is_gpu(x)) return(.External(C_device_of, x))
  if (inherits(x, "gpu_array")) refuse("this %s was computed by R, and is on no device", class(x))
  .External(C_device_select, one_string(x %||% "", "the selector"))
}

gpu_devices <- function(selector = "", each_card_once = FALSE) {
  flags <- if (isTRUE(each_card_once)) header_constant("LIST_EACH_CARD_ONCE") else 0
  devices <- .External(C_device_list, one_string(selector, "selector"), flags)
  as_frame(devices, list(
    id = character(), backend = character(), type = character(), name = character(), fp64 = logical(),
    memory = numeric(), compute_units = numeric()
  ))
}

gpu_trim <- function(device = NULL) invisible(.External(C_device_trim, gpu_device(device)))

gpu_driver <- function(name) {
  report <- .External(C_driver_report, one_string(name, "name"))
  attempts <- lapply(seq_len(report$attempts) - 1, function(index) .External(C_driver_attempt, name, index))
  columns <- list(path = character(), ok = logical(), outcome = character(), advice = character())
  report$attempts <- as_frame(attempts, columns)
  c(list(name = name), report)
}

gpu_drivers <- function() {
  reports <- lapply(list_names(function(index) .External(C_driver_name, index)), gpu_driver)
  as_frame(reports, list(name = character(), ok = logical(), version = character(), reason = character()))
}

# Resolves a subscript to one of `names`, by the rules of a list. Where a list would return NULL, this raises an error.
match_name <- function(i, names, exact, what) {
  if (length(i) != 1) refuse("a subscript here must be one name or number")
  match_text <- if (isTRUE(exact)) match else pmatch
  at <- if (is.numeric(i)) match(i, seq_along(names)) else match_text(i, names)
  if (is.na(at)) raise(sprintf("there is no %s `%s`; there are %s", what, i, toString(names)), "not_found")
  names[at]
}

# A device behaves like a list of its properties. NAMESPACE registers the same methods for kernels.
names.gpu_device <- function(x) list_names(function(index) .External(C_property_name, x, index))

length.gpu_device <- function(x) length(names(x))

`[[.gpu_device` <- function(x, i, exact = TRUE) .External(C_property_get, x, match_name(i, names(x), exact, "property"))

`$.gpu_device` <- function(x, name) x[[name, exact = FALSE]]

`[.gpu_device` <- function(x, i) {
  wanted <- if (is.character(i)) i else names(x)[i]
  structure(lapply(wanted, function(name) x[[name]]), names = wanted)
}

as.list.gpu_device <- function(x, ...) {
  sapply(names(x), function(name) .External(C_property_get, x, name), simplify = FALSE)
}

format.gpu_handle <- function(x, ...) {
  device_property <- function(name) .External(C_property_get, .External(C_device_of, x), name)
  detail <- switch(class(x)[1],
    gpu_code = "",
    gpu_device = sprintf(" %s: %s", device_property("id"), device_property("name")),
    gpu_image = sprintf(
      " %s of %s %s %s on %s", layout_of(x)$kind, paste(dim(x), collapse = " x "), layout_of(x)$order,
      layout_of(x)$type, device_property("id")
    ),
    gpu_kernel = sprintf(" %s on %s", x$name, device_property("id")),
    gpu_program = sprintf(" on %s: %s", device_property("id"), toString(names(x))),
    sprintf(" on %s", device_property("id"))
  )
  sprintf("<%s%s>", class(x)[1], detail)
}

print.gpu_handle <- function(x, ...) {
  writeLines(format(x))
  invisible(x)
}
