// The one file that is compiled for each variant. It includes nothing, to keep that quick.
namespace fake {
extern const char* const kVariant = FAKE_VARIANT;

#ifdef FAKE_UNBOUND
void defined_nowhere();
void call_it() { defined_nowhere(); }
#endif
}  // namespace fake
