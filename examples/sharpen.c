/* Sharpens a picture on whatever device is present, from one executable that needs no compiler where it runs:
 *   sharpen in.ppm out.ppm
 * The files are binary PPM with 8-bit channels, which most picture tools can write.
 * The build makes sharpen_kernels.c with: gpushim pack kernels/sharpen.cl -o sharpen_kernels.c */
#include <ctype.h>
#include <gpushim.h>
#include <stdio.h>
#include <stdlib.h>

/* The bundle, which sharpen_kernels.c defines. */
extern const unsigned char sharpen_kernels_gsb[];
extern const size_t sharpen_kernels_gsb_size;

/* Images have no format with three channels, so a pixel has four bytes. */
typedef struct {
  size_t width, height;
  unsigned char* rgba;
} picture;

static void check(gpushim_status status) {
  if (status == GPUSHIM_OK) return;
  fprintf(stderr, "%s\n", gpushim_last_error());
  exit(1);
}

static void require(int condition, const char* path, const char* complaint) {
  if (condition) return;
  fprintf(stderr, "%s %s\n", path, complaint);
  exit(1);
}

/* Reads a number of the header, and the space that ends it. Comments may come before it. It is 0 if there is none. */
static size_t header_number(FILE* file) {
  int next = fgetc(file);
  for (int in_comment = 0; next != EOF && (in_comment || !isdigit(next)); next = fgetc(file)) {
    in_comment = next == '#' || (in_comment && next != '\n');
  }
  size_t number = 0;
  for (; isdigit(next) && number < 1000000; next = fgetc(file)) number = 10 * number + (size_t)(next - '0');
  return number;
}

static picture read_ppm(const char* path) {
  FILE* file = fopen(path, "rb");
  require(file != NULL, path, "cannot be opened");
  char magic[2] = {0};
  require(fread(magic, 2, 1, file) == 1 && magic[0] == 'P' && magic[1] == '6', path, "is not a binary PPM file");
  picture result;
  result.width = header_number(file);
  result.height = header_number(file);
  require(header_number(file) == 255, path, "does not have 8-bit channels");
  result.rgba = calloc(result.width * result.height, 4);
  require(result.rgba != NULL, path, "is too large");
  for (size_t i = 0; i < result.width * result.height; ++i) {
    require(fread(result.rgba + 4 * i, 3, 1, file) == 1, path, "is cut short");
  }
  fclose(file);
  return result;
}

static void write_ppm(const char* path, picture source) {
  FILE* file = fopen(path, "wb");
  require(file != NULL, path, "cannot be created");
  fprintf(file, "P6\n%lu %lu\n255\n", (unsigned long)source.width, (unsigned long)source.height);
  for (size_t i = 0; i < source.width * source.height; ++i) fwrite(source.rgba + 4 * i, 3, 1, file);
  require(!ferror(file) && fclose(file) == 0, path, "could not be written");
}

int main(int argc, char** argv) {
  require(argc == 3, argv[0], "takes two files: in.ppm out.ppm");
  const picture photo = read_ppm(argv[1]);
  const size_t bytes = 4 * photo.width * photo.height;

  gpushim_code* code;
  gpushim_program* program;
  gpushim_kernel* kernel;
  gpushim_device* device;
  check(gpushim_code_create(sharpen_kernels_gsb, sharpen_kernels_gsb_size, "the built-in kernels", GPUSHIM_CODE_BUNDLE,
                            &code));
  check(gpushim_program_build(NULL, code, NULL, &program));
  check(gpushim_program_kernel(program, "sharpen", &kernel));
  check(gpushim_device_of(program, &device));

  const gpushim_image_info info = {.struct_size = sizeof info,
                                   .kind = GPUSHIM_IMAGE_2D,
                                   .order = GPUSHIM_ORDER_RGBA,
                                   .channel_type = GPUSHIM_CHANNEL_UNORM8,
                                   .size = {photo.width, photo.height}};
  gpushim_image *in, *out;
  check(gpushim_image_create(device, &info, &in));
  check(gpushim_image_create(device, &info, &out));
  check(gpushim_image_write(NULL, in, photo.rgba, bytes));

  const gpushim_range range = gpushim_range_2d(photo.width, photo.height);
  const gpushim_argument arguments[] = {gpushim_arg_image(in), gpushim_arg_image(out), gpushim_arg_f32(1.5F)};
  check(gpushim_launch(NULL, kernel, &range, arguments, 3));
  check(gpushim_image_read(NULL, out, photo.rgba, bytes));
  write_ppm(argv[2], photo);

  gpushim_value id = {.struct_size = sizeof id};
  check(gpushim_property_get(device, "id", &id));
  printf("sharpened on %s\n", id.text);

  void* objects[] = {code, program, kernel, device, in, out};
  for (int i = 0; i < 6; ++i) gpushim_release(objects[i]);
  free(photo.rgba);
  return 0;
}
