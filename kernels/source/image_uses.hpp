// What OpenCL C's text says about a kernel's image parameters, for the drivers that do not report it.
//
// The text is not preprocessed. So a conclusion is drawn only where no macro or #if could change it.
#pragma once

#include <set>

#include "kernels/image_parameter.hpp"
#include "kernels/source/source.hpp"

namespace shim {

class ImageUses {
 public:
  // The source must outlive it.
  explicit ImageUses(const Source& source);

  // A superset of the PixelType bits with which the kernel reads or writes that parameter. It is 0 unless the kernel's
  // own body is certain to do one or the other, since an image that is only measured may have any format.
  uint32_t pixel_types(std::string_view kernel, std::string_view parameter) const;

  // The kind that a typedef gives that name, or none.
  ImageKind kind_of_typedef(std::string_view name) const;

 private:
  struct Token {
    std::string_view text;
    bool is_in_directive;
    bool is_conditional;  // it is within an #if, or in a header
  };
  struct BodyUses;

  void add_tokens(std::string_view text, bool is_header);
  std::string_view text_at(size_t index) const { return index < tokens_.size() ? tokens_[index].text : ""; }
  // The index of the token that starts the kernel's body, or SIZE_MAX unless there is plainly one such kernel.
  size_t find_body(std::string_view kernel) const;
  BodyUses find_uses(size_t body, std::string_view parameter) const;

  std::vector<Token> tokens_;
  std::set<std::string_view> macros_, names_in_directives_;
  uint32_t named_types_ = 0;  // of every read_image and write_image function that the source names
  bool may_hide_uses_;        // it pastes tokens, redefines those functions, or includes a file that was not read
};

}  // namespace shim
