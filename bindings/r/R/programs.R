# Code, programs, bundles and kernel launches.

code_kinds <- c("detect", "ptx", "cubin", "fatbin", "opencl_c", "cuda_cpp", "bundle")

kind_number <- function(kind) header_constant(paste0("CODE_", one_of(kind, code_kinds, "kind")))

gpu_code <- function(code, name = NULL, kind = "detect") {
  if (inherits(code, "gpu_code")) return(code)
  if (is.character(code) && !anyNA(code)) code <- charToRaw(enc2utf8(paste(code, collapse = "\n")))
  if (!is.raw(code)) refuse("code must be text or raw bytes, not a %s", describe(code))
  .External(C_code_create, code, length(code), name, kind_number(kind))
}

gpu_code_file <- function(path, kind = "detect") {
  .External(C_code_read, path.expand(one_string(path, "path")), kind_number(kind))
}

# A number is written with 15 digits, or with 17 if it takes that many to read back exactly.
define_text <- function(value, name) {
  if (!is.atomic(value) || length(value) != 1 || is.na(value)) refuse("the define %s must be one value", name)
  if (is.character(value)) return(paste0(name, "=", value))
  short <- sprintf("%.15g", as.double(value))
  paste0(name, "=", if (as.double(short) == value) short else sprintf("%.17g", value))
}

# options_of() in src/launches.cpp reads the list by position.
build_options <- function(defines = list(), include_folders = character(), headers = list(), math = "default",
                          cuda_flags = character(), opencl_flags = character(), link = list(),
                          instantiate = character()) {
  for (named in list(defines, headers)) {
    if (sum(nzchar(names(named))) != length(named)) refuse("each of `defines` and `headers` needs a name")
  }
  maths <- c("default", "strict", "fast")
  list(
    selector = NULL, header_constant(paste0("MATH_", one_of(math, maths, "math"))),
    as.character(Map(define_text, defines, names(defines))), path.expand(include_folders), cuda_flags, opencl_flags,
    instantiate, vapply(headers, paste, "", collapse = "\n"), lapply(if (is.list(link)) link else list(link), gpu_code)
  )
}

gpu_load <- function(code, device = NULL, ...) {
  options <- build_options(...)
  if (is.character(device)) options["selector"] <- one_string(device, "device")
  .External(C_program_build, if (!is.null(device) && !is.character(device)) gpu_device(device), gpu_code(code), options)
}

gpu_load_file <- function(path, device = NULL, ...) gpu_load(gpu_code_file(path), device, ...)

gpu_pack <- function(code, targets = character(), variants = list(), more = list()) {
  variants <- lapply(variants, function(options) do.call(build_options, options))
  more <- lapply(if (is.list(more)) more else list(more), gpu_code)
  .External(C_pack, gpu_code(code), paste(targets, collapse = ","), variants, more)
}

signatures <- function(x) {
  lapply(seq_len(.External(C_signature_count, x)) - 1, function(index) .External(C_signature_get, x, index))
}

gpu_signatures <- function(x) {
  all <- signatures(x)
  columns <- list(
    name = character(), type = character(), size = numeric(), read_only = logical(), image_kind = numeric(),
    image_access = numeric(), is_sampler = logical()
  )
  name_of <- function(numbers, known) names(known)[match(numbers, known)]
  frames <- lapply(seq_along(all), function(index) {
    positions <- seq_len(max(all[[index]]$count, 0)) - 1
    rows <- lapply(positions, function(position) .External(C_signature_parameter, x, index - 1, position))
    frame <- as_frame(rows, columns)
    frame$image_kind <- name_of(frame$image_kind, kind_numbers())
    frame$image_access <- name_of(frame$image_access, access_numbers())
    frame
  })
  structure(frames, names = vapply(all, `[[`, "", "name"))
}

names.gpu_program <- function(x) vapply(signatures(x), `[[`, "", "name")

`[[.gpu_program` <- function(x, i, ...) .External(C_program_kernel, x, one_string(i, "a kernel's name"))

`$.gpu_program` <- function(x, name) {
  switch(name, device = gpu_device(x), log = .External(C_program_log, x), .External(C_program_kernel, x, name))
}

gpu_variable <- function(program, name, type) {
  buffer <- .External(C_program_global, program, one_string(name, "name"))
  count <- .External(C_buffer_size, buffer) %/% element_sizes[[checked_type(type)]]
  mark_volatile(as_gpu_array(tensor_in(buffer, type, c(count, 1))), program)
}

gpu_local <- function(bytes) structure(list(bytes), class = "gpu_local")

gpu_null <- function() structure(list(), class = "gpu_null")

gpu_resident_groups <- function(kernel, local, shared_bytes = 0, cluster = NULL) {
  .External(C_resident_groups, kernel, grid = "max", local = local, shared_bytes = shared_bytes, cluster = cluster)
}

gpu_launch <- function(kernel, ...) invisible(.External(C_launch, kernel, ...))
