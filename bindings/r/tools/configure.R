# Prepares the library's sources, which are in src/core, for R's own build. In the repository Meson does these steps.
setwd("src")
is_mac <- Sys.info()[["sysname"]] == "Darwin"
version <- read.dcf("../DESCRIPTION", "Version")[[1]]

read_text <- function(path) readChar(path, file.size(path), useBytes = TRUE)

write_text <- function(text, path) {
  dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
  writeLines(text, path, useBytes = TRUE)
}

# Fills in a template, which has @NAME@ and then one more field.
embed <- function(name, value, path, template = "text.hpp.in") {
  parts <- strsplit(read_text(file.path("core/embedded", template)), "@[A-Z]+@")[[1]]
  write_text(paste0(parts[1], name, parts[2], value, parts[3]), path)
}

# Each entry of a list is a constant's name, a folder, and the files whose text the constant holds.
read_entries <- function(list_name) {
  lines <- strsplit(gsub("\n  ", " ", read_text(file.path("core/embedded", list_name))), "\n")[[1]]
  lapply(strsplit(lines, ":? "), function(words) {
    files <- words[-(1:2)]
    texts <- vapply(file.path("core", words[2], files), read_text, "")
    list(name = words[1], files = files, texts = texts, header = sprintf("generated/embedded/%s.hpp", words[1]))
  })
}

# One CompressedSection of support/compressed_text.hpp. What memCompress() calls gzip is the zlib format.
section_initializer <- function(lines) {
  name <- if (startsWith(lines[1], "//// ")) substring(lines[1], 6) else ""
  stream <- memCompress(charToRaw(paste0(lines, "\n", collapse = "")), "gzip")
  sprintf("{\"%s\", {\"%s\", %d}},\n", name, paste0("\\x", stream, collapse = ""), length(stream))
}

for (entry in read_entries("texts.txt")) {
  texts <- if (length(entry$files) > 1) paste0("//// ", entry$files, "\n", entry$texts) else entry$texts
  embed(entry$name, paste(texts, collapse = ""), entry$header)
}
for (entry in read_entries("compressed_texts.txt")) {
  lines <- strsplit(paste(entry$texts, collapse = ""), "\n", fixed = TRUE, useBytes = TRUE)[[1]]
  sections <- vapply(split(lines, cumsum(startsWith(lines, "//// "))), section_initializer, "")
  embed(entry$name, paste(sections, collapse = ""), entry$header, "compressed_text.hpp.in")
}
sums <- tools::md5sum(list.files("core/kernels", recursive = TRUE, full.names = TRUE))
embed("kFingerprint", paste(c(version, sums), collapse = ""), "generated/kernels/cross/fingerprint.hpp")

# The library embeds the bytes of a small program that tries out drivers in a process of its own.
compiler <- system2(file.path(R.home("bin"), "R"), c("CMD", "config", "CC"), stdout = TRUE)
probe <- tempfile()
stopifnot(system(paste(compiler, "-Os -isystem vendor core/loader/probe/probe.c -o", shQuote(probe), "-ldl")) == 0)
write_text(paste0(as.integer(readBin(probe, "raw", file.size(probe))), ","), "generated/loader/probe/probe_bytes.h")

# src/routines.cpp registers every function of the C API, so that other packages can call it.
declared <- unlist(lapply(c("core/api/gpushim.h", "core/api/gpushim_ops.h"), readLines))
functions <- sub("^[^(]*(gpushim_\\w+)\\(.*", "\\1", grep("^GPUSHIM_API ", declared, value = TRUE))
write_text(sprintf("X(%s)", functions), "generated/functions.inc")

# Each top-level folder is one unity file, which compiles much faster. src/session.cpp replaces the library's console.
sources <- list.files("core", "[.]cpp$", recursive = TRUE)
left_out <- c("_windows", if (is_mac) "_linux" else "_macos", "/forward/", "/generate_ptx[.]", "/console[.]")
sources <- sources[!grepl(paste(left_out, collapse = "|"), sources)]
units <- split(sources, sub("/.*", "", sources))
for (name in names(units)) write_text(sprintf("#include \"%s\"", units[[name]]), sprintf("core_%s.cpp", name))

# The shared object must never be unloaded, since the library's threads and signal handlers would outlive its code.
libraries <- if (is_mac) "" else "-ldl -Wl,-z,nodelete"
write_text(sub("@LIBRARIES@", libraries, sub("@VERSION@", version, readLines("Makevars.in"))), "Makevars")
