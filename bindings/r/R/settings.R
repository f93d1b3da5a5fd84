session <- new.env()

# The package's own choices, for settings that have neither an option nor a variable. They keep to CRAN's rules.
default_settings <- function() {
  limit <- tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_"))
  is_checked <- nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_")) || nzchar(limit)
  defaults <- c(
    cache = if (is_checked) file.path(tempdir(), "gpushim") else tools::R_user_dir("gpushim", "cache"),
    cache_limit = "64M",
    tmpdir = tempdir(),
    threads = if (is_checked && limit != "false") "2"
  )
  defaults[!nzchar(Sys.getenv(paste0("GPUSHIM_", toupper(names(defaults)))))]
}

setting_text <- function(value, name) {
  if (!is.atomic(value) || length(value) != 1 || is.na(value)) refuse("the option %s must be one value", name)
  if (is.numeric(value)) sprintf("%.17g", value) else path.expand(as.character(value))
}

# The native code calls this when it sees that the options have changed, and keeps what it returns for comparison.
apply_options <- function() {
  given <- as.list(.Options)
  given <- given[startsWith(names(given), "gpushim.")]
  wanted <- as.list(session$defaults)
  for (name in names(given)) wanted[[tolower(substring(name, 9))]] <- setting_text(given[[name]], name)
  for (name in union(names(wanted), names(session$applied))) {
    if (identical(wanted[[name]], session$applied[[name]])) next
    .External(C_setting_set, name, wanted[[name]])
    session$applied[[name]] <- wanted[[name]]
  }
  given
}

.onLoad <- function(...) {
  session$defaults <- default_settings()
  session$applied <- list()
  for (name in names(session$defaults)) {
    # It is too late only if the package was loaded before.
    try(.External(C_setting_set, name, session$defaults[[name]]), silent = TRUE)
    session$applied[[name]] <- session$defaults[[name]]
  }
  # A trace's end must be printed while R can still print.
  reg.finalizer(session, end_trace, onexit = TRUE)
}

end_trace <- function(session) if (is.null(session$is_unloaded)) .External(C_setting_set, "trace", "off")

.onUnload <- function(...) session$is_unloaded <- TRUE

# All that a function gives which takes an index from 0, and returns NULL past the last.
listed <- function(get) {
  found <- character()
  while (!is.null(name <- get(length(found)))) found <- c(found, name)
  found
}

frame_of <- function(rows, empty) {
  list2DF(Map(function(name, none) c(none, unlist(lapply(rows, `[[`, name))), names(empty), empty))
}

gpu_settings <- function() {
  variables <- listed(function(index) .External(C_setting_name, index))
  values <- lapply(variables, function(name) .External(C_setting_get, name))
  structure(values, names = sub("_", ".", tolower(variables), fixed = TRUE))
}

gpu_trace_range <- function(name, expr) {
  .External(C_trace_begin, one_string(name, "name"))
  on.exit(.External(C_trace_end))
  expr
}

gpu_trace <- function(expr) {
  if (.External(C_recording_start) == 0) refuse("a trace is being recorded already")
  tryCatch(expr, finally = events <- .External(C_recording_stop))
  texts <- sapply(c("source", "name", "kernel", "line"), function(name) character(), simplify = FALSE)
  numbers <- sapply(c("track", "start", "seconds", "bytes"), function(name) numeric(), simplify = FALSE)
  trace <- frame_of(events, c(list(kind = numeric()), texts, numbers))
  trace$kind <- c("call", "note", "range", "work")[trace$kind]
  trace
}
