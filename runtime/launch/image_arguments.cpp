// The part of ArgumentChecker that checks images and samplers.
#include "runtime/image_format.hpp"
#include "runtime/launch/arguments.hpp"

namespace shim::runtime {
namespace {

// Such as "read_imagef or read_imageui".
std::string image_functions_of(ImageAccess access, uint32_t pixel_types) {
  const std::string function = access == ImageAccess::write_only ? "write_image" : "read_image";
  std::vector<std::string> names;
  for (const auto& [type, suffix] :
       {std::pair{PixelType::real, "f"}, {PixelType::signed_integer, "i"}, {PixelType::unsigned_integer, "ui"}}) {
    if ((pixel_types & uint32_t(type)) != 0) names.push_back(function + suffix);
  }
  return join(names, " or ");
}

}  // namespace

void ArgumentChecker::check_image_or_sampler(size_t position, const Argument& given, backend::Argument& checked) const {
  const Parameter& wanted = parameter(position);
  const bool is_image = given.type == Type::image;
  const char* what = is_image ? "an image" : "a sampler";
  // Some OpenCL drivers say nothing about parameters. They then check the argument themselves.
  const bool is_unknown = device_.info.has_native_images && wanted.type == Type::unknown && wanted.size == 0;
  if (!is_unknown && (wanted.type != Type::native || wanted.is_sampler == is_image)) fail_for_type(position, given);

  const Object* object = given.object();
  if (object == nullptr || object->kind != (is_image ? Kind::image : Kind::sampler)) {
    fail(Status::invalid_argument, "{} was given {} argument whose handle is {}", describe_parameter(position), what,
         object == nullptr ? "NULL" : "of another kind");
  }
  if (&object->device() != &device_) {
    fail(Status::invalid_argument, "{} was given {} on {}, but the kernel is on {}: make one there",
         describe_parameter(position), what, object->device().title(), device_.title());
  }
  if (is_image) {
    check_image(position, *given.image);
    checked = given.image->argument();
  } else {
    check_sampler(position, *given.sampler);
    checked = {Type::native, sizeof(uint64_t), given.sampler->handle, {}};
  }
}

void ArgumentChecker::check_sampler(size_t position, const Sampler& sampler) const {
  if (!sampler.is_normalized || !device_.info.normalizes_image_layers) return;
  if (const Parameter* array = signature_.sampled_image_array()) {
    fail(Status::unsupported,
         "{} has normalised coordinates, with which the driver of {} reads the wrong layer of `{}`",
         describe_parameter(position), device_.title(), array->name);
  }
}

void ArgumentChecker::check_image(size_t position, const Image& image) const {
  const ImageParameter& wanted = parameter(position).image;
  if (wanted.kind != ImageKind::none && wanted.kind != image.info.kind) {
    fail(Status::invalid_argument, "{} takes an {}, and was given an {}", describe_parameter(position),
         name_of(wanted.kind), image.describe());
  }
  if ((uint32_t(wanted.access) & ~uint32_t(image.info.access)) != 0) {
    fail(Status::invalid_argument, "{} is {}, and was given an image whose access is {}", describe_parameter(position),
         name_of(wanted.access), name_of(image.info.access));
  }
  const PixelType type = pixel_type_of(image.info.format);
  if (!wanted.takes(type)) {
    fail(Status::invalid_argument, "{} is used with {}, and was given an image whose format, {}, needs {}",
         describe_parameter(position), image_functions_of(wanted.access, wanted.pixel_types),
         describe_format(image.info.format), image_functions_of(wanted.access, uint32_t(type)));
  }
}

}  // namespace shim::runtime
