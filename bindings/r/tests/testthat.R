# PoCL's own threads and files keep to CRAN's rules too.
Sys.setenv(POCL_MAX_PTHREAD_COUNT = 2, POCL_CACHE_DIR = Sys.getenv("POCL_CACHE_DIR", tempdir()))
testthat::test_check("gpushim")
