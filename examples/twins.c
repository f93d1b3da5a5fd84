/* One executable with a tuned CUDA kernel and its plain OpenCL C twin inside. The same launch runs the first on an
 * NVIDIA GPU, with no toolkit, and the second anywhere else.
 * The build makes row_sums.c with: gpushim pack kernels/row_sums.cl kernels/row_sums.cu -o row_sums.c */
#include <gpushim.h>
#include <stdio.h>
#include <stdlib.h>

/* The bundle, which row_sums.c defines. */
extern const unsigned char row_sums_gsb[];
extern const size_t row_sums_gsb_size;

enum { kRows = 4, kColumns = 1000, kGroupSize = 128 };

static void check(gpushim_status status) {
  if (status == GPUSHIM_OK) return;
  fprintf(stderr, "%s\n", gpushim_last_error());
  exit(1);
}

static const char* text_property(void* object, const char* name) {
  gpushim_value value = {.struct_size = sizeof value};
  check(gpushim_property_get(object, name, &value));
  return value.text;
}

int main(void) {
  gpushim_code* code;
  gpushim_program* program;
  gpushim_kernel* kernel;
  gpushim_device* device;
  check(gpushim_code_create(row_sums_gsb, row_sums_gsb_size, "the built-in kernels", GPUSHIM_CODE_BUNDLE, &code));
  check(gpushim_program_build(NULL, code, NULL, &program));
  check(gpushim_program_kernel(program, "row_sums", &kernel));
  check(gpushim_device_of(program, &device));

  static int values[kRows * kColumns];
  for (int i = 0; i < kRows * kColumns; ++i) values[i] = i;
  int results[kRows];
  gpushim_buffer *matrix, *sums;
  check(gpushim_buffer_create(device, sizeof values, 0, &matrix));
  check(gpushim_buffer_create(device, sizeof results, 0, &sums));
  check(gpushim_buffer_write(NULL, matrix, 0, values, sizeof values));

  const gpushim_range range = gpushim_range_1d((uint64_t)kRows * kGroupSize);
  const gpushim_argument arguments[] = {gpushim_arg_buffer(matrix), gpushim_arg_u32(kColumns), gpushim_arg_buffer(sums),
                                        gpushim_arg_local(kGroupSize * sizeof(int))};
  check(gpushim_launch(NULL, kernel, &range, arguments, 4));
  check(gpushim_buffer_read(NULL, sums, 0, results, sizeof results));
  printf("%d %d %d %d on %s, from %s\n", results[0], results[1], results[2], results[3], text_property(device, "id"),
         text_property(kernel, "compiled_from"));

  void* objects[] = {code, program, kernel, device, matrix, sums};
  for (int i = 0; i < 6; ++i) gpushim_release(objects[i]);
  return 0;
}
