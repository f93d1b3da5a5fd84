// The one file that is compiled for each variant. It includes nothing, to keep that quick.
namespace fake {
extern const char* const kVariant = FAKE_VARIANT;
}
